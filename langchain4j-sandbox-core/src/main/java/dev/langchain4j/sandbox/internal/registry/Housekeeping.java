package dev.langchain4j.sandbox.internal.registry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.langchain4j.sandbox.internal.lifecycle.Listeners;
import dev.langchain4j.sandbox.internal.lifecycle.Slot;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/** What a registry does as time passes: expiry, checkpoints, the pool's renewal and the sweep. */
final class Housekeeping {
  private static final long TICK_MILLIS = 500;
  private static final int TICKS_PER_SWEEP = 600;

  private final Slots slots;
  private final WarmPool pool;
  private final Runnable sweep;
  private final Executor background;
  private final CountDownLatch closing = new CountDownLatch(1);
  private final AtomicBoolean sweeping = new AtomicBoolean();

  Housekeeping(Slots slots, WarmPool pool, Runnable sweep, Executor background) {
    this.slots = slots;
    this.pool = pool;
    this.sweep = sweep;
    this.background = background;
  }

  /** Returns once {@link #stop} is called. */
  void run() {
    try {
      for (long tick = 1; !closing.await(TICK_MILLIS, MILLISECONDS); tick++) {
        Listeners.guarded(
            "Expiry",
            () -> {
              slots.active().forEach(Slot::endIfDue);
              slots.active().forEach(Slot::saveIfQuiet);
              pool.renew();
            });
        if (tick % TICKS_PER_SWEEP == 0 && !sweeping.getAndSet(true)) {
          background.execute(
              () -> {
                Listeners.guarded("The sweep", sweep);
                sweeping.set(false);
              });
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  void stop() {
    closing.countDown();
  }
}
