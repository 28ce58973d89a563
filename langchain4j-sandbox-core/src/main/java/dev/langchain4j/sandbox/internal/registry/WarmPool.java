package dev.langchain4j.sandbox.internal.registry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.lifecycle.SandboxSnapshot;
import dev.langchain4j.sandbox.internal.lifecycle.TaskOrder;
import dev.langchain4j.sandbox.internal.lifecycle.TaskRun;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.sandbox.spi.Task;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Environments started ahead, with their imports done. Each is handed out once and never comes
 * back. One thread refills the pool, and backs off while that fails.
 */
final class WarmPool {
  private static final Logger log = LoggerFactory.getLogger(WarmPool.class);
  private static final long FIRST_PAUSE_MILLIS = 500;
  private static final long LONGEST_PAUSE_MILLIS = 60_000;

  private final RegistryConfig config;
  private final SandboxRuntime runtime;
  private final EnvironmentRequest request;
  private final Executor background;
  private final Deque<Entry> ready = new ArrayDeque<>();
  private @Nullable Environment warming;
  private boolean closed;

  private record Entry(Environment environment, Instant startedAt) {}

  WarmPool(
      RegistryConfig config,
      SandboxRuntime runtime,
      EnvironmentRequest request,
      Executor background) {
    this.config = config;
    this.runtime = runtime;
    this.request = request;
    this.background = background;
  }

  void start() {
    if (config.poolSize > 0) {
      background.execute(this::refill);
    }
  }

  /** An environment for a spec that equals the pool's, apart from what binding it sets. */
  synchronized Optional<Environment> take(SandboxSpec spec) {
    SandboxSpec own = request.spec();
    if (ready.isEmpty()
        || !spec.toBuilder().clearMetadata().idleTimeout(own.idleTimeout()).build().equals(own)) {
      return Optional.empty();
    }
    notifyAll();
    return Optional.of(ready.removeFirst().environment);
  }

  synchronized List<SandboxInfo> list() {
    Instant now = config.clock.instant();
    return ready.stream()
        .<SandboxInfo>map(
            entry ->
                new SandboxSnapshot(
                    entry.environment.incarnation(),
                    Optional.empty(),
                    Optional.empty(),
                    Map.of(),
                    SandboxInfo.State.POOLED,
                    entry.startedAt,
                    Duration.between(entry.startedAt, now),
                    Optional.empty()))
        .toList();
  }

  /** Replaces those past half their lifetime, so that none ends itself as it is handed out. */
  synchronized void renew() {
    Instant oldest = config.clock.instant().minus(request.spec().lifetime().dividedBy(2));
    List.copyOf(ready).stream()
        .filter(entry -> entry.startedAt.isBefore(oldest))
        .forEach(this::discard);
  }

  synchronized void close() {
    closed = true;
    List.copyOf(ready).forEach(this::discard);
    Environment unfinished = warming;
    if (unfinished != null) {
      background.execute(() -> Environments.destroy(unfinished));
    }
    notifyAll();
  }

  private synchronized void discard(Entry entry) {
    if (ready.remove(entry)) {
      background.execute(() -> Environments.destroy(entry.environment));
      notifyAll();
    }
  }

  private void refill() {
    long pause = 0;
    try {
      while (awaitVacancy(pause)) {
        try {
          add(runtime.acquire(request));
          pause = 0;
        } catch (RuntimeException e) {
          pause = Math.min(LONGEST_PAUSE_MILLIS, Math.max(FIRST_PAUSE_MILLIS, 2 * pause));
          log.warn(
              "The warm pool could not start a sandbox, and tries again in {} ms: {}",
              pause,
              e.getMessage());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized boolean awaitVacancy(long pauseMillis) throws InterruptedException {
    long until = System.nanoTime() + MILLISECONDS.toNanos(pauseMillis);
    while (!closed && until - System.nanoTime() > 0) {
      NANOSECONDS.timedWait(this, until - System.nanoTime());
    }
    while (!closed && ready.size() >= config.poolSize) {
      wait();
    }
    return !closed;
  }

  private void add(Environment environment) {
    Entry entry = new Entry(environment, config.clock.instant());
    boolean added = false;
    try {
      synchronized (this) {
        if (closed) {
          return;
        }
        warming = environment;
      }
      warm(environment);
      synchronized (this) {
        added = !closed && ready.add(entry);
      }
      Threads.when(environment.ended(), cause -> discard(entry));
    } finally {
      synchronized (this) {
        warming = null;
      }
      if (!added) {
        Environments.destroy(environment);
      }
    }
  }

  /** Imports without binding a name, so that code behaves the same with and without the pool. */
  private void warm(Environment environment) {
    String code =
        config.poolImports.stream()
            .map(module -> "__import__('" + module + "')\n")
            .collect(Collectors.joining("", "", "pass"));
    TaskRun run =
        new TaskRun(
            environment,
            TaskOrder.python(Task.Kind.CELL, "", code, config.startTimeout),
            4096,
            new AtomicLong());
    Threads.when(environment.ended(), run::abandon);
    Outcome outcome = run.run(output -> {}, question -> question.reply().accept(null)).outcome();
    synchronized (this) {
      if (outcome.status() != Execution.Status.OK && !closed) {
        throw new SandboxException(
            Reason.START_FAILED,
            "its imports ended with "
                + outcome.error().map(ExecutionError::toString).orElse(outcome.status().name()));
      }
    }
  }
}
