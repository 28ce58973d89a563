package dev.langchain4j.sandbox.internal.registry;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.failsafe.CircuitBreaker;
import dev.failsafe.CircuitBreakerOpenException;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.FailsafeExecutor;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.internal.Deadline;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.telemetry.Counters;
import dev.langchain4j.sandbox.store.JournalStore;
import dev.langchain4j.sandbox.store.RecordStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * Bounds each call of a store, so that one which hangs cannot hang a conversation. After a call has
 * timed out, the next ones for the same records fail at once for a while. Others' go on, so one
 * slow query is one conversation's trouble.
 */
final class StoreCircuitBreaker {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final int MAX_CALLS = 128;

  /** Stands for the calls that go through the whole store. */
  private static final String ALL = "";

  private final Executor background;
  private final Counters counters;
  private final Semaphore permits = new Semaphore(MAX_CALLS);

  private final Map<String, FailsafeExecutor<Object>> breakers = LruMap.of(1000);

  StoreCircuitBreaker(Executor background, Counters counters) {
    this.counters = counters;
    this.background = background;
  }

  /** An approval store has the same methods, so this serves for both kinds. */
  RecordStore protect(RecordStore store) {
    return new RecordStore() {
      @Override
      public boolean create(String group, String name, byte[] record) throws IOException {
        return call(group, () -> store.create(group, name, record));
      }

      @Override
      public Optional<byte[]> read(String group, String name) throws IOException {
        return call(group, () -> store.read(group, name));
      }

      @Override
      public List<String> groups() throws IOException {
        return call(ALL, store::groups);
      }

      @Override
      public List<String> names(String group) throws IOException {
        return call(group, () -> store.names(group));
      }

      @Override
      public void delete(String group, String name) throws IOException {
        run(group, () -> store.delete(group, name));
      }
    };
  }

  JournalStore protect(JournalStore store) {
    return new JournalStore() {
      @Override
      public void append(String journal, byte[] record) throws IOException {
        run(journal, () -> store.append(journal, record));
      }

      @Override
      public void read(String journal, Consumer<byte[]> reader) throws IOException {
        run(journal, () -> store.read(journal, reader));
      }

      @Override
      public void delete(String journal) throws IOException {
        run(journal, () -> store.delete(journal));
      }

      @Override
      public void deleteUnwrittenSince(Instant time) throws IOException {
        run(ALL, () -> store.deleteUnwrittenSince(time));
      }

      @Override
      public void deleteUnwrittenSince(Instant time, String prefix) throws IOException {
        run(ALL, () -> store.deleteUnwrittenSince(time, prefix));
      }
    };
  }

  /** Once the pause is over, as many calls may go on trial as may run at all. */
  private static FailsafeExecutor<Object> newBreaker() {
    return Failsafe.with(
        CircuitBreaker.builder()
            .handle(TimeoutException.class)
            .withDelay(Duration.ofSeconds(15))
            .withSuccessThreshold(MAX_CALLS)
            .build());
  }

  private void run(String records, Failures.IoAction action) throws IOException {
    call(
        records,
        () -> {
          action.run();
          return true;
        });
  }

  private <T> T call(String records, Callable<T> call) throws IOException {
    // A cell that its caller interrupted must still be recorded.
    boolean interrupted = Thread.interrupted();
    long started = counters.store.start();
    try {
      return breakers
          .computeIfAbsent(records, unknown -> newBreaker())
          .get(() -> Deadline.after(TIMEOUT).get(start(call)));
    } catch (FailsafeException e) {
      counters.storeFailures.increment();
      Throwable cause =
          e.getCause() instanceof ExecutionException thrown ? thrown.getCause() : e.getCause();
      if (cause instanceof SandboxException known) {
        throw known;
      } else if (cause instanceof IOException failure) {
        throw failure;
      } else if (e instanceof CircuitBreakerOpenException || cause instanceof TimeoutException) {
        throw new IOException("The store did not answer within " + Text.duration(TIMEOUT), e);
      }
      throw new IOException(String.valueOf(cause), cause);
    } finally {
      counters.store.stop(started);
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** A call that hangs keeps its thread and its permit. */
  private <T> Future<T> start(Callable<T> call) throws InterruptedException, TimeoutException {
    if (!Deadline.after(TIMEOUT).await(nanos -> permits.tryAcquire(nanos, NANOSECONDS))) {
      throw new TimeoutException();
    }
    FutureTask<T> task = new FutureTask<>(call);
    background.execute(
        () -> {
          task.run();
          permits.release();
        });
    return task;
  }
}
