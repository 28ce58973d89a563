package dev.langchain4j.sandbox.internal.registry;

import static java.util.Objects.requireNonNullElse;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Deadline;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Prepares a registry's runtime, holds its capabilities, and releases it at the end.
 *
 * <p>By default the constructor prepares it, or throws. With a lazy start, attempts run one at a
 * time in the background until one succeeds. After that the runtime is ready for good: a later
 * outage fails only the calls that meet it.
 */
final class RuntimePreparation {
  private static final Logger log = LoggerFactory.getLogger(RuntimePreparation.class);
  private static final Duration FIRST_PAUSE = Duration.ofMillis(500);
  private static final Duration LONGEST_PAUSE_WHILE_AWAY = Duration.ofSeconds(5);

  /** After any other failure, an attempt may mean another build or trial sandbox. */
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(1);

  /** How long closing waits for an interrupted attempt to clean up. */
  private static final Duration ABORT_TIME = Duration.ofSeconds(10);

  private final RegistryConfig config;
  private final SandboxRuntime runtime;
  private final Semaphore waiters;

  /** Completes when the runtime is ready or the registry closes. */
  private final CompletableFuture<Boolean> settled = new CompletableFuture<>();

  private volatile @Nullable Capabilities capabilities;
  private @Nullable Attempt running;
  private @Nullable SandboxException lastFailure;
  private Duration pause = FIRST_PAUSE;
  private long retryAtNanos = System.nanoTime();
  private boolean closed;

  private record Attempt(Thread thread, CompletableFuture<Boolean> ended) {}

  RuntimePreparation(RegistryConfig config, SandboxRuntime runtime) {
    this.config = config;
    this.runtime = runtime;
    waiters = new Semaphore(config.maxWaiting);
    if (!config.lazyStart) {
      capabilities = prepare();
      settled.complete(true);
    }
  }

  /** Empty until the runtime is ready. */
  Optional<Capabilities> known() {
    return Optional.ofNullable(capabilities);
  }

  /** Runs the action once the runtime is ready, which may be now. */
  void whenReady(Runnable action) {
    Threads.when(settled, ignored -> known().ifPresent(ready -> action.run()));
  }

  /**
   * For a call that needs the runtime. It waits for one attempt, within the ready timeout. If the
   * runtime was away, it asks again at once, so the first call after its return succeeds.
   */
  Capabilities require() {
    Capabilities ready = capabilities;
    if (ready != null) {
      return ready;
    }
    Attempt attempt;
    synchronized (this) {
      if (lastFailure != null && lastFailure.reason() == Reason.UNAVAILABLE) {
        startAttempt();
      }
      attempt = running;
    }
    if (attempt != null && waiters.tryAcquire()) {
      try {
        waitFor(attempt.ended, config.readyTimeout);
      } finally {
        waiters.release();
      }
    }
    return readyOrThrow();
  }

  /** Waits through any number of attempts. */
  Capabilities await(Duration timeout) {
    waitFor(settled, timeout);
    return readyOrThrow();
  }

  /** Whether other instances share the sandboxes. It waits only if that cannot be ruled out. */
  boolean attachable() {
    return known()
        .map(Capabilities::attachable)
        .orElseGet(
            () ->
                config.application != null && runtime.mayBeAttachable() && require().attachable());
  }

  /** Starts an attempt if the runtime is not ready and the pause after the last one is over. */
  synchronized void attemptIfDue() {
    if (System.nanoTime() - retryAtNanos >= 0) {
      startAttempt();
    }
  }

  private synchronized void startAttempt() {
    if (running == null && capabilities == null && !closed) {
      running = new Attempt(Threads.start("prepare", this::attempt), new CompletableFuture<>());
    }
  }

  private void attempt() {
    try {
      succeeded(prepare());
    } catch (SandboxException e) {
      failed(e);
    } catch (RuntimeException | Error e) {
      failed(new SandboxException(Reason.START_FAILED, "Preparing it threw " + e, e));
    }
  }

  private Capabilities prepare() {
    Capabilities offered = runtime.prepare(config.spec);
    try {
      KernelProvider.check(config.spec, offered);
      if (offered.attachable() && config.application == null) {
        throw new SandboxException(
            Reason.UNSUPPORTED,
            offered.name()
                + " shares sandboxes between instances, so the registry needs an application name");
      }
    } catch (SandboxException e) {
      runtime.release();
      throw e;
    }
    if (offered.isolated() && !offered.unenforced().isEmpty()) {
      log.warn(
          "{} cannot enforce the default limits on {} here", offered.name(), offered.unenforced());
    }
    return offered;
  }

  private void succeeded(Capabilities offered) {
    boolean tooLate;
    synchronized (this) {
      tooLate = closed;
      capabilities = closed ? null : offered;
    }
    if (tooLate) {
      release();
    } else {
      log.info("{} is ready", offered.name());
    }
    endAttempt();
    settled.complete(true);
  }

  private void failed(SandboxException failure) {
    Duration longest =
        failure.reason() == Reason.UNAVAILABLE ? LONGEST_PAUSE_WHILE_AWAY : LONGEST_PAUSE;
    boolean news;
    synchronized (this) {
      news =
          !closed
              && (lastFailure == null
                  || !Objects.equals(lastFailure.getMessage(), failure.getMessage()));
      lastFailure = failure;
      pause = pause.compareTo(longest) > 0 ? longest : pause;
      retryAtNanos = System.nanoTime() + pause.toNanos();
      pause = pause.multipliedBy(2);
    }
    if (news) {
      log.warn("The runtime is not ready, and will be tried again: {}", failure.getMessage());
    }
    endAttempt();
  }

  private void endAttempt() {
    Attempt attempt;
    synchronized (this) {
      attempt = running;
      running = null;
    }
    Objects.requireNonNull(attempt).ended.complete(true);
  }

  private static void waitFor(CompletableFuture<Boolean> event, Duration timeout) {
    try {
      Deadline.after(timeout).get(event);
    } catch (InterruptedException e) {
      throw Failures.cancelled(e);
    } catch (TimeoutException | ExecutionException ignored) {
      // The caller looks at the state, which says more.
    }
  }

  private synchronized Capabilities readyOrThrow() {
    if (capabilities != null) {
      return capabilities;
    } else if (closed) {
      throw Failures.closed();
    }
    String preparing =
        "The runtime is not ready yet. It is being prepared, which takes minutes if its image must be built or pulled";
    if (lastFailure == null) {
      throw new SandboxException(Reason.UNAVAILABLE, preparing);
    }
    throw new SandboxException(
        lastFailure.reason(),
        (running == null ? "The runtime is not ready, and will be tried again" : preparing)
            + ". The last attempt failed: "
            + requireNonNullElse(lastFailure.getMessage(), lastFailure.reason().name()),
        lastFailure);
  }

  /** Fails the calls that wait, and aborts the attempt. One that still succeeds releases itself. */
  void abort() {
    Attempt attempt;
    synchronized (this) {
      closed = true;
      attempt = capabilities == null ? running : null;
    }
    settled.complete(true);
    if (attempt != null) {
      attempt.ended.complete(true);
      attempt.thread.interrupt();
      Threads.join(attempt.thread, ABORT_TIME);
    }
  }

  /** Call it after {@link #abort}, once every sandbox has ended. */
  void close() {
    if (capabilities != null) {
      release();
    }
  }

  private void release() {
    Threads.guarded("Releasing the runtime", runtime::release);
  }
}
