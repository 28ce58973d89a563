package dev.langchain4j.sandbox.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;

/**
 * A timeout that does not count the time for which this JVM was paused, as by a debugger, a
 * suspended machine or a long garbage collection. Whatever it waits for had no chance to be heard
 * then. It notices a pause by waiting in short steps. Thread-safe.
 */
public final class Deadline {
  private static final long STEP_NANOS = Duration.ofSeconds(1).toNanos();

  private long leftNanos;
  private long lookedAt = System.nanoTime();

  /** A wait with a timeout in nanoseconds, which returns whether its condition came true. */
  public interface Wait {
    boolean await(long nanos) throws InterruptedException;
  }

  private Deadline(Duration timeout) {
    leftNanos = timeout.toNanos();
  }

  public static Deadline after(Duration timeout) {
    return new Deadline(timeout);
  }

  /** Of a long time between two looks, two steps count. */
  public synchronized long nanosLeft() {
    long now = System.nanoTime();
    leftNanos -= Math.min(now - lookedAt, 2 * STEP_NANOS);
    lookedAt = now;
    return leftNanos;
  }

  public synchronized void extend(long nanos) {
    leftNanos += nanos;
  }

  public boolean hasPassed() {
    return nanosLeft() <= 0;
  }

  /** How long to wait before the next look. */
  public long step() {
    return Math.max(0, Math.min(nanosLeft(), STEP_NANOS));
  }

  /** Returns false if the time ran out first. */
  public boolean await(Wait wait) throws InterruptedException {
    while (!wait.await(step())) {
      if (hasPassed()) {
        return false;
      }
    }
    return true;
  }

  /** As {@link Future#get(long, java.util.concurrent.TimeUnit)}. */
  public <T> T get(Future<T> future)
      throws InterruptedException, ExecutionException, TimeoutException {
    while (true) {
      try {
        return future.get(step(), NANOSECONDS);
      } catch (TimeoutException e) {
        if (hasPassed()) {
          throw e;
        }
      }
    }
  }
}
