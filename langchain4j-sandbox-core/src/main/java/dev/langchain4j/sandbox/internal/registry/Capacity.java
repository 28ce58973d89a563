package dev.langchain4j.sandbox.internal.registry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.lifecycle.SandboxKey;
import dev.langchain4j.sandbox.internal.lifecycle.Slot;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The seats of a registry. A seat is taken before an environment is asked for, and freed only once
 * that is gone, so the runtime never holds more than there are seats.
 */
final class Capacity {
  /** An idle sandbox ages out of its protection with no event to say so. */
  private static final long RECHECK_MILLIS = 200;

  private final RegistryConfig config;
  private final Slots slots;
  private final Map<String, Integer> byTenant = new HashMap<>();
  private int taken;

  /** Seats that will be freed for the callers who made room, which nobody else may take. */
  private int promised;

  private int waiting;
  private long changes;

  Capacity(RegistryConfig config, Slots slots) {
    this.config = config;
    this.slots = slots;
  }

  /** Takes a seat, making room or waiting if need be. Returns what frees it. */
  Runnable take(@Nullable String tenant, CompletableFuture<?> abandoned) {
    long deadline = System.nanoTime() + config.capacityTimeout.toNanos();
    while (!abandoned.isDone()) {
      long seen;
      boolean tenantFull;
      synchronized (this) {
        if (seat(tenant, promised)) {
          return () -> free(tenant);
        }
        seen = changes;
        tenantFull = isFull(tenant);
      }
      if (makeRoom(tenant, tenantFull)) {
        return () -> free(tenant);
      }
      awaitChange(seen, deadline, tenant);
    }
    throw Failures.closed();
  }

  private synchronized boolean seat(@Nullable String tenant, int spokenFor) {
    if (taken + spokenFor >= config.maxSandboxes || isFull(tenant)) {
      return false;
    }
    taken++;
    if (tenant != null) {
      byTenant.merge(tenant, 1, Integer::sum);
    }
    return true;
  }

  private boolean isFull(@Nullable String tenant) {
    return tenant != null && byTenant.getOrDefault(tenant, 0) >= config.maxSandboxesPerTenant;
  }

  private synchronized void free(@Nullable String tenant) {
    taken--;
    if (tenant != null) {
      byTenant.computeIfPresent(tenant, (name, count) -> count == 1 ? null : count - 1);
    }
    changed();
  }

  /** A seat was freed, or a sandbox became idle. */
  synchronized void changed() {
    changes++;
    notifyAll();
  }

  /** Ends the best candidate and takes its seat. A tenant at its cap can only replace its own. */
  private boolean makeRoom(@Nullable String tenant, boolean ownOnly) {
    Instant latest = config.clock.instant().minus(config.evictionProtection);
    List<Slot.Idle> candidates =
        slots.active().stream()
            .flatMap(slot -> slot.idle().stream())
            .filter(idle -> !idle.since().isAfter(latest))
            .filter(
                idle -> !ownOnly || Objects.equals(tenant, idle.metadata().get(SandboxSpec.TENANT)))
            .sorted(
                Comparator.comparing(
                        (Slot.Idle idle) -> idle.slot().key().scope() != SandboxKey.Scope.RUN)
                    .thenComparing(Slot.Idle::since))
            .toList();
    if (candidates.isEmpty()) {
      return false;
    }
    synchronized (this) {
      promised++;
    }
    candidates.stream()
        .map(idle -> idle.slot().makeRoom(idle))
        .filter(Optional::isPresent)
        .findFirst()
        .ifPresent(ending -> Threads.awaitEnd(ending.orElseThrow()));
    synchronized (this) {
      promised--;
      changed();
      return seat(tenant, 0);
    }
  }

  private void awaitChange(long seen, long deadline, @Nullable String tenant) {
    long left = deadline - System.nanoTime();
    synchronized (this) {
      if (left > 0 && waiting < config.maxWaiting) {
        waiting++;
        try {
          if (Thread.interrupted()) {
            throw new InterruptedException();
          }
          long until = System.nanoTime() + Math.min(left, MILLISECONDS.toNanos(RECHECK_MILLIS));
          while (changes == seen && until - System.nanoTime() > 0) {
            NANOSECONDS.timedWait(this, until - System.nanoTime());
          }
          return;
        } catch (InterruptedException e) {
          throw Failures.cancelled(e);
        } finally {
          waiting--;
        }
      }
    }
    long busy =
        slots.active().stream()
            .flatMap(slot -> slot.info().stream())
            .filter(info -> info.state() == SandboxInfo.State.BUSY)
            .count();
    throw refusal(
        left > 0 ? "and too many calls wait" : "after " + Text.duration(config.capacityTimeout),
        busy,
        tenant);
  }

  private synchronized SandboxException refusal(String when, long busy, @Nullable String tenant) {
    String counts =
        taken + " of " + config.maxSandboxes + " live, " + busy + " busy, " + waiting + " waiting";
    return new SandboxException(
        Reason.NO_CAPACITY,
        "No sandbox free "
            + when
            + " ("
            + counts
            + "). "
            + (isFull(tenant)
                ? "This tenant has its maxSandboxesPerTenant of " + config.maxSandboxesPerTenant
                : "Raise maxSandboxes, or lower evictionProtection"));
  }
}
