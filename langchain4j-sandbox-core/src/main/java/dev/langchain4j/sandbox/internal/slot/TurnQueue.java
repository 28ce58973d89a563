package dev.langchain4j.sandbox.internal.slot;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.telemetry.Counters;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Lets one call at a time through, in the order of arrival. The queue and the wait are bounded. */
public final class TurnQueue {
  private static final ThreadLocal<TurnQueue> serving = new ThreadLocal<>();

  private final ReentrantLock turn = new ReentrantLock(true);
  private final AtomicInteger calls = new AtomicInteger();
  private final int maxQueued;
  private final Duration wait;
  private final Counters.Timer waits;
  private volatile @Nullable Runnable interrupter;

  TurnQueue(int maxQueued, Duration wait, Counters.Timer waits) {
    this.waits = waits;
    this.maxQueued = maxQueued;
    this.wait = wait;
  }

  /** The same thread must {@link #release}. */
  void take() {
    if (turn.isHeldByCurrentThread()) {
      throw new SandboxException(
          Reason.BUSY, "A listener cannot run a cell while the cell that it hears still runs");
    }
    if (equals(serving.get())) {
      throw new SandboxException(
          Reason.BUSY,
          "A Java tool cannot run a cell or use variables in the sandbox whose cell waits for it. Use its files, or another sandbox");
    }
    ListenerCalls.beforeWaiting();
    boolean taken = false;
    try {
      if (calls.incrementAndGet() - 1 > maxQueued) {
        throw new SandboxException(
            Reason.BUSY,
            "This sandbox has a cell running and "
                + maxQueued
                + " waiting. Try later, or raise maxQueuedCalls");
      }
      taken = awaitTurn();
      if (!taken) {
        throw new SandboxException(
            Reason.BUSY,
            "This sandbox's earlier cells did not end within the queueTimeout of "
                + Text.duration(wait));
      }
    } catch (InterruptedException e) {
      throw Failures.cancelled(e);
    } finally {
      if (!taken) {
        calls.decrementAndGet();
      }
    }
  }

  private boolean awaitTurn() throws InterruptedException {
    long started = waits.start();
    try {
      return turn.tryLock(wait.toNanos(), NANOSECONDS);
    } finally {
      waits.stop(started);
    }
  }

  /** Runs work that the holder of the turn waits for, and that so could never get one. */
  public void serve(Runnable work) {
    serving.set(this);
    try {
      work.run();
    } finally {
      serving.remove();
    }
  }

  /** Says how to interrupt the holder of the turn, who calls this. */
  void onInterrupt(Runnable interrupter) {
    this.interrupter = interrupter;
  }

  /** Stops the task of the call whose turn it is. Returns false if there is none. */
  public boolean interrupt() {
    Optional<Runnable> holder = Optional.ofNullable(interrupter);
    holder.ifPresent(Runnable::run);
    return holder.isPresent();
  }

  void release() {
    interrupter = null;
    calls.decrementAndGet();
    turn.unlock();
  }
}
