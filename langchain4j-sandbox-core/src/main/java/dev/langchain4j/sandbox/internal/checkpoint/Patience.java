package dev.langchain4j.sandbox.internal.checkpoint;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.internal.Text;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.reflect.InvocationTargetException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Bounds each call of a store, so that one which hangs cannot hang a conversation. After a call has
 * timed out, the next ones fail at once for a while.
 */
public final class Patience {
  private static final Duration LONGEST = Duration.ofSeconds(10);
  private static final Duration PAUSE = Duration.ofSeconds(15);
  private static final int MAX_CALLS = 128;

  private final Executor background;
  private final Semaphore calls = new Semaphore(MAX_CALLS);
  private volatile long pausedUntil = System.nanoTime();

  public Patience(Executor background) {
    this.background = background;
  }

  /** The store behind that bound. Each of its methods must declare {@link IOException}. */
  public <T> T with(Class<T> type, T store) {
    return type.cast(
        java.lang.reflect.Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> call(() -> method.invoke(store, arguments))));
  }

  private @Nullable Object call(Callable<@Nullable Object> call) throws IOException {
    FutureTask<@Nullable Object> task = new FutureTask<>(call);
    // A cell that its caller interrupted must still be recorded.
    boolean interrupted = Thread.interrupted();
    try {
      if (pausedUntil - System.nanoTime() > 0
          || !calls.tryAcquire(LONGEST.toNanos(), NANOSECONDS)) {
        throw new IOException("The store is not answering");
      }
      background.execute(
          () -> {
            task.run();
            calls.release();
          });
      return task.get(LONGEST.toNanos(), NANOSECONDS);
    } catch (TimeoutException e) {
      pausedUntil = System.nanoTime() + PAUSE.toNanos();
      throw new IOException("The store did not answer within " + Text.duration(LONGEST), e);
    } catch (InterruptedException e) {
      interrupted = true;
      throw new InterruptedIOException("The wait for the store was interrupted");
    } catch (ExecutionException e) {
      Throwable cause =
          e.getCause() instanceof InvocationTargetException thrown
              ? thrown.getCause()
              : e.getCause();
      if (cause instanceof SandboxException known) {
        throw known;
      }
      throw cause instanceof IOException failure
          ? failure
          : new IOException(String.valueOf(cause), cause);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
