package dev.langchain4j.sandbox.internal.registry;

import static java.util.Objects.requireNonNull;

import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Deadline;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.journal.JournalWriter;
import dev.langchain4j.sandbox.internal.kernel.EnvironmentKernel;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.network.PackageCache;
import dev.langchain4j.sandbox.internal.network.ServiceRouter;
import dev.langchain4j.sandbox.internal.network.ServiceSupport;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.slot.TurnQueue;
import dev.langchain4j.sandbox.internal.telemetry.Counters;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gets bare kernels from the warm pool or the runtime, within the capacity and a deadline. */
final class KernelProvider {
  private static final Logger log = LoggerFactory.getLogger(KernelProvider.class);

  /** Lets the runtime's own timeout, which can name the cause, come first. */
  private static final Duration START_GRACE = Duration.ofSeconds(2);

  /** After these, another instance may still be using an environment, or have used it since. */
  private static final Set<EndCause> DETACHING =
      EnumSet.of(EndCause.CLOSED, EndCause.CAPACITY, EndCause.IDLE);

  private final String instance = UUID.randomUUID().toString();
  private final RegistryConfig config;
  private final SandboxRuntime runtime;
  private final RuntimePreparation preparation;
  private final Capacity capacity;
  private final SlotTable slots;
  private final Executor background;
  private final Counters counters;
  private final WarmPool pool;
  private final AtomicLong outputBudget;
  private final PackageCache packageCache = new PackageCache();

  KernelProvider(
      RegistryConfig config,
      RuntimePreparation preparation,
      Capacity capacity,
      SlotTable slots,
      Executor background,
      Counters counters) {
    this.config = config;
    this.runtime = requireNonNull(config.runtime);
    this.preparation = preparation;
    this.capacity = capacity;
    this.slots = slots;
    this.background = background;
    this.counters = counters;
    long heapShare = Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 16);
    outputBudget = new AtomicLong(Math.max(config.spec.outputBytes(), heapShare));
    pool =
        new WarmPool(
            config,
            runtime,
            request(config.spec.toBuilder().clearMetadata().build()).build(),
            background,
            counters.pooled);
  }

  /** Names this registry to the runtime. */
  String instance() {
    return instance;
  }

  WarmPool pool() {
    return pool;
  }

  /** Refuses, by name, a setting that was chosen and cannot be enforced. */
  static void check(SandboxSpec spec, Capabilities capabilities) {
    ServiceSupport.check(spec, capabilities);
    ApplicationSupport.check(spec, capabilities);
    List<SandboxSpec.Limit> refused =
        capabilities.unenforced().stream().filter(spec.chosenLimits()::contains).sorted().toList();
    if (capabilities.isolated() && !refused.isEmpty()) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "%s cannot enforce the spec's limits on %s here. Leave them unset, or use another runtime"
              .formatted(capabilities.name(), refused));
    }
  }

  /** A bare kernel that holds a permit. It gives up early once {@code abandoned} completes. */
  EnvironmentKernel start(
      SandboxHandle owner,
      SandboxSpec spec,
      Optional<Reservation> reservation,
      JournalWriter journal,
      TurnQueue turns,
      CompletionStage<?> abandoned) {
    SandboxKey key = owner.key();
    Capabilities capabilities = preparation.require();
    check(spec, capabilities);
    boolean shareable = key.scope() == SandboxKey.Scope.CONVERSATION;
    String digest =
        capabilities.attachable()
            ? key.requireDigest(capabilities.name() + " finds a sandbox")
            : Objects.requireNonNullElseGet(key.digest(), KeyFactory::randomDigest);
    EnvironmentRequest request =
        request(spec)
            .digest(digest)
            .shareable(shareable)
            .idleTimeout(key.scope() == SandboxKey.Scope.OWNED ? null : spec.idleTimeout())
            .build();
    String tenant = spec.metadata().get(SandboxSpec.TENANT);
    if (!reservation.map(Reservation::use).orElse(false)) {
      long waitingSince = counters.capacity.start();
      try {
        capacity.acquire(tenant, slots, abandoned);
      } finally {
        counters.capacity.stop(waitingSince);
      }
    }
    BiConsumer<Environment, EndCause> release =
        (environment, cause) -> {
          remove(
              shareable && DETACHING.contains(cause) ? environment::detach : environment::destroy);
          capacity.release(tenant);
        };
    CompletableFuture<Environment> result = new CompletableFuture<>();
    background.execute(
        () -> {
          try {
            Environment obtained = obtain(request);
            if (!result.complete(obtained)) {
              release.accept(obtained, EndCause.CLOSED);
            }
          } catch (RuntimeException | Error e) {
            capacity.release(tenant);
            result.completeExceptionally(e);
          }
        });
    Threads.when(abandoned, ignored -> result.completeExceptionally(Failures.closed()));
    Environment environment = await(result, capabilities.name());
    BiConsumer<String, String> onConnection =
        (target, decision) -> journal.record(JournalEntry.Kind.NETWORK, target, decision);
    return new EnvironmentKernel(
        environment,
        new Kernel.Info(
            environment.incarnation(), digest, owner.conversation(), spec, environment.attached()),
        outputBudget,
        Optional.of(new ServiceRouter(environment, spec, packageCache, onConnection, turns::serve)),
        (cause, usable) -> {
          journal.record(JournalEntry.Kind.END, "", cause.name());
          release.accept(environment, usable ? cause : EndCause.LOST);
        });
  }

  /** Call it once every kernel has ended. */
  void close() {
    packageCache.close();
  }

  /** Whoever completes the result first decides: a late environment is ended by its starter. */
  private Environment await(CompletableFuture<Environment> result, String runtimeName) {
    try {
      Deadline.after(config.startTimeout.plus(START_GRACE)).get(result);
    } catch (InterruptedException e) {
      result.completeExceptionally(Failures.cancelled(e));
    } catch (TimeoutException e) {
      result.completeExceptionally(
          new SandboxException(
              Reason.START_FAILED,
              "%s did not start a sandbox within the startTimeout of %s"
                  .formatted(runtimeName, Text.duration(config.startTimeout))));
    } catch (ExecutionException ignored) {
      // Thrown below.
    }
    try {
      return result.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof SandboxException known
          ? known
          : new SandboxException(
              Reason.START_FAILED,
              runtimeName + " could not start a sandbox: " + e.getCause(),
              e.getCause());
    }
  }

  private Environment obtain(EnvironmentRequest request) {
    if (config.poolSize == 0 || wouldWastePool(request)) {
      return runtime.acquire(request);
    }
    Optional<Environment> pooled = pool.take(request.spec());
    if (pooled.isPresent()) {
      try {
        pooled.get().bind(request);
        counters.poolHits.increment();
        return pooled.get();
      } catch (RuntimeException e) {
        log.debug("A sandbox from the warm pool could not be bound", e);
        background.execute(() -> remove(pooled.get()::destroy));
      }
    }
    counters.poolMisses.increment();
    return runtime.acquire(request);
  }

  /** A conversation that has a sandbox already is attached to it. */
  private boolean wouldWastePool(EnvironmentRequest request) {
    return preparation.attachable()
        && request.shareable()
        && runtime.find(request.application(), request.digest().orElseThrow()).isPresent();
  }

  private EnvironmentRequest.Builder request(SandboxSpec spec) {
    return EnvironmentRequest.builder(spec)
        .application(config.applicationName())
        .instance(instance)
        .startTimeout(config.startTimeout);
  }

  static void remove(Runnable removal) {
    try {
      removal.run();
    } catch (RuntimeException e) {
      log.warn(
          "A sandbox could not be removed, and is left to its own timeouts and the sweep: {}",
          e.getMessage());
    }
  }
}
