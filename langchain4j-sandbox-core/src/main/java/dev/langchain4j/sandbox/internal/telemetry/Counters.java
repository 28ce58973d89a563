package dev.langchain4j.sandbox.internal.telemetry;

import dev.langchain4j.sandbox.RegistryStats;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/** One registry's figures. Its parts update them, and listeners read them. */
public final class Counters implements RegistryStats {
  public final AtomicInteger pooled = new AtomicInteger();
  public final LongAdder poolHits = new LongAdder();
  public final LongAdder poolMisses = new LongAdder();
  public final Timer capacity = new Timer();
  public final Timer queue = new Timer();
  public final Timer store = new Timer();
  public final LongAdder storeFailures = new LongAdder();

  /** Counts the calls that are under way, and the number and time of those that have ended. */
  public static final class Timer {
    private final AtomicInteger active = new AtomicInteger();
    private final LongAdder ended = new LongAdder();
    private final LongAdder micros = new LongAdder();

    /** Returns what to pass to {@link #stop}. */
    public long start() {
      active.incrementAndGet();
      return System.nanoTime();
    }

    public void stop(long started) {
      // In microseconds, since the waits of many threads could add up to more than a long's nanos.
      micros.add((System.nanoTime() - started) / 1000);
      ended.increment();
      active.decrementAndGet();
    }

    private Duration total() {
      return Duration.ofNanos(1000).multipliedBy(micros.sum());
    }
  }

  @Override
  public int pooled() {
    return pooled.get();
  }

  @Override
  public long poolHits() {
    return poolHits.sum();
  }

  @Override
  public long poolMisses() {
    return poolMisses.sum();
  }

  @Override
  public int waitingForCapacity() {
    return capacity.active.get();
  }

  @Override
  public int queued() {
    return queue.active.get();
  }

  @Override
  public long queueCalls() {
    return queue.ended.sum();
  }

  @Override
  public Duration queueTime() {
    return queue.total();
  }

  @Override
  public long storeCalls() {
    return store.ended.sum();
  }

  @Override
  public Duration storeTime() {
    return store.total();
  }

  @Override
  public long storeFailures() {
    return storeFailures.sum();
  }
}
