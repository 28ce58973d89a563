package dev.langchain4j.sandbox.internal.registry;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.failsafe.CircuitBreaker;
import dev.failsafe.CircuitBreakerOpenException;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.FailsafeExecutor;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.store.JournalStore;
import dev.langchain4j.sandbox.store.RecordStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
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
 * timed out, the next ones fail at once for a while.
 */
final class StoreCircuitBreaker {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final int MAX_CALLS = 128;

  private final Executor background;
  private final Semaphore permits = new Semaphore(MAX_CALLS);

  /** Once the pause is over, as many calls may go on trial as may run at all. */
  private final FailsafeExecutor<Object> breaker =
      Failsafe.with(
          CircuitBreaker.builder()
              .handle(TimeoutException.class)
              .withDelay(Duration.ofSeconds(15))
              .withSuccessThreshold(MAX_CALLS)
              .build());

  private interface Action {
    void run() throws IOException;
  }

  StoreCircuitBreaker(Executor background) {
    this.background = background;
  }

  /** An approval store has the same methods, so this serves for both kinds. */
  RecordStore protect(RecordStore store) {
    return new RecordStore() {
      @Override
      public boolean create(String group, String name, byte[] record) throws IOException {
        return call(() -> store.create(group, name, record));
      }

      @Override
      public Optional<byte[]> read(String group, String name) throws IOException {
        return call(() -> store.read(group, name));
      }

      @Override
      public List<String> groups() throws IOException {
        return call(store::groups);
      }

      @Override
      public List<String> names(String group) throws IOException {
        return call(() -> store.names(group));
      }

      @Override
      public void delete(String group, String name) throws IOException {
        run(() -> store.delete(group, name));
      }
    };
  }

  JournalStore protect(JournalStore store) {
    return new JournalStore() {
      @Override
      public void append(String journal, byte[] record) throws IOException {
        run(() -> store.append(journal, record));
      }

      @Override
      public void read(String journal, Consumer<byte[]> reader) throws IOException {
        run(() -> store.read(journal, reader));
      }

      @Override
      public void delete(String journal) throws IOException {
        run(() -> store.delete(journal));
      }

      @Override
      public void deleteUnwrittenSince(Instant time) throws IOException {
        run(() -> store.deleteUnwrittenSince(time));
      }

      @Override
      public void deleteUnwrittenSince(Instant time, String prefix) throws IOException {
        run(() -> store.deleteUnwrittenSince(time, prefix));
      }
    };
  }

  private void run(Action action) throws IOException {
    call(
        () -> {
          action.run();
          return true;
        });
  }

  private <T> T call(Callable<T> call) throws IOException {
    // A cell that its caller interrupted must still be recorded.
    boolean interrupted = Thread.interrupted();
    try {
      return breaker.get(() -> start(call).get(TIMEOUT.toNanos(), NANOSECONDS));
    } catch (FailsafeException e) {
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
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** A call that hangs keeps its thread and its permit. */
  private <T> Future<T> start(Callable<T> call) throws InterruptedException, TimeoutException {
    if (!permits.tryAcquire(TIMEOUT.toNanos(), NANOSECONDS)) {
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
