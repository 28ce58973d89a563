package dev.langchain4j.sandbox.internal.slot;

import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.IdleCpuAction;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.Usage;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.kernel.EnvironmentKernel;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.telemetry.Counters;
import dev.langchain4j.sandbox.internal.telemetry.Incidents;
import dev.langchain4j.sandbox.internal.telemetry.Span;
import dev.langchain4j.sandbox.internal.telemetry.Tracer;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The state machine behind one key. It is empty, or has a current {@link Incarnation} that is
 * starting or live.
 *
 * <p>The monitor guards this object's fields and nothing else. A transition is decided under it,
 * and its effects follow once it is released, so no kernel, runtime or listener is ever called with
 * it held. The first caller to find the slot empty starts a kernel on its own thread, and the
 * others wait for that. An end only lets go of the incarnation. Closing its kernel and telling
 * listeners follow on another thread, so the thread that reads a channel may report a loss.
 *
 * <p>A call holds a {@link SlotLease} before it looks at the incarnation. Expiry and eviction check
 * the count of leases as they let go, so they never end a kernel that a call is about to use.
 */
public final class Slot {
  private final SandboxKey key;
  private final Settings settings;
  private final TurnQueue turns;

  private @Nullable Incarnation current;
  private CompletableFuture<Boolean> teardown = CompletableFuture.completedFuture(true);
  private PendingNotes pending = new PendingNotes();

  /** The news of earlier kernels, which must outlast one that started early and was never used. */
  private PendingNotes beforeEarlyStart = new PendingNotes();

  private @Nullable Loss loss;
  private int leases;
  private Instant lastUsed = Instant.EPOCH;
  private boolean evicted;
  private boolean silent;
  private @Nullable String ownedLoss;
  private boolean closed;

  /**
   * What is the same for all of a registry's slots.
   *
   * @param closeTimeout how much longer than its removal the closing of a kernel may take
   * @param onRelease runs when a lease ends, after which a kernel may be idle
   */
  public record Settings(
      SandboxListener listener,
      Tracer tracer,
      Counters.Timer queueWaits,
      InstantSource clock,
      int maxQueuedCalls,
      Duration queueTimeout,
      Duration closeTimeout,
      Runnable onRelease) {}

  /** An idle sandbox that could make room. An {@code unused} one holds nobody's work. */
  public record Idle(Slot slot, Instant since, Map<String, String> metadata, boolean unused) {}

  private record Loss(Note note, String kernelId) {}

  public Slot(SandboxKey key, Settings settings) {
    this.key = key;
    this.settings = settings;
    turns = new TurnQueue(settings.maxQueuedCalls, settings.queueTimeout, settings.queueWaits);
  }

  public SandboxKey key() {
    return key;
  }

  public TurnQueue turns() {
    return turns;
  }

  public synchronized SlotLease lease() {
    leases++;
    return new SlotLease(this);
  }

  void release(boolean used) {
    Instant now = settings.clock.instant();
    synchronized (this) {
      leases--;
      lastUsed = used ? now : lastUsed;
    }
    endIfDue(false);
    settings.onRelease.run();
  }

  /** Whether nothing is behind it and nobody is in it. */
  public synchronized boolean isVacant() {
    return current == null && leases == 0 && teardown.isDone();
  }

  /** Throws if the slot is closed, or is an owned one whose kernel was lost. */
  public synchronized void checkUsable() {
    if (closed) {
      throw Failures.closed();
    }
    if (ownedLoss != null) {
      throw Failures.lost(ownedLoss);
    }
  }

  private synchronized Optional<Incarnation> current() {
    return Optional.ofNullable(current);
  }

  /** Whether it has a kernel, or is getting one. */
  public boolean isOccupied() {
    return current().isPresent();
  }

  /** Its kernel, if that takes calls. */
  public Optional<Kernel> kernel() {
    return current().filter(Incarnation::isReady).map(Incarnation::kernel);
  }

  public Optional<SandboxInfo> info() {
    return current().filter(Incarnation::isStarted).map(this::describe);
  }

  private SandboxInfo describe(Incarnation incarnation) {
    Instant now = settings.clock.instant();
    Usage usage = incarnation.usage();
    synchronized (this) {
      return incarnation.describe(leases > 0, lastUsed, now).with(usage);
    }
  }

  /** The notes on the current kernel. Its end replaces them. */
  public synchronized PendingNotes pending() {
    return pending;
  }

  public synchronized boolean hasLoss() {
    return loss != null;
  }

  /** The lost and restored state that the next execution must report, in a new list. */
  public List<Note> takeLosses() {
    Loss taken;
    synchronized (this) {
      taken = loss;
      loss = null;
    }
    List<Note> losses = new ArrayList<>(pending().takeForNextCell());
    if (taken != null) {
      losses.add(0, taken.note());
    }
    return losses;
  }

  /** Drops all that the model has not been told. */
  public synchronized void forget() {
    loss = null;
    pending = new PendingNotes();
    beforeEarlyStart = new PendingNotes();
  }

  /** The incarnation that takes calls, started if need be. */
  Incarnation start(KernelFactory factory) {
    while (true) {
      Incarnation incarnation;
      boolean starter;
      synchronized (this) {
        checkUsable();
        starter = current == null;
        incarnation = current == null ? new Incarnation() : current;
        incarnation.markUsed();
        current = incarnation;
      }
      if (starter) {
        bringUp(incarnation, factory);
        return incarnation;
      }
      if (incarnation.awaitReady()) {
        return incarnation;
      }
    }
  }

  /** Starts a kernel for calls to come. Empty if the slot has one. */
  Optional<Incarnation> startEarly(KernelFactory factory) {
    Incarnation incarnation = new Incarnation();
    synchronized (this) {
      checkUsable();
      if (current != null) {
        return Optional.empty();
      }
      current = incarnation;
      beforeEarlyStart = pending.onlyForModel();
    }
    bringUp(incarnation, factory);
    return Optional.of(incarnation);
  }

  private void bringUp(Incarnation incarnation, KernelFactory factory) {
    Span span = settings.tracer.start(Tracer.Operation.START);
    try {
      // The last kernel's permit is then free, and an attachable runtime no longer finds it.
      awaitTeardown();
      long began = System.nanoTime();
      EnvironmentKernel kernel = factory.start(incarnation.ended());
      SandboxInfo info = admit(incarnation, kernel);
      Duration wait = Duration.ofNanos(System.nanoTime() - began);
      incarnation.announce(() -> settings.listener.onStart(info, wait));
      kernel.onIdleCpuExceeded(action -> reportIdleCpu(incarnation, action));
      Threads.when(kernel.ended(), phrase -> lose(incarnation, phrase));
      Kernel prepared = factory.prepare(kernel);
      if (!makeReady(incarnation, prepared)) {
        prepared.discard();
        incarnation.prepared(prepared);
        incarnation.warnIfLost(factory.describe().invocationId());
      }
      Threads.when(prepared.outdated(), outdated -> supersede(incarnation));
    } catch (RuntimeException | Error e) {
      SandboxException failure = startFailure(e);
      end(incarnation, EndCause.LOST, NoteKind.ENDED_UNSTARTED.with().text(), () -> true);
      incarnation.failed(failure);
      span.fail(failure);
      Incidents.startFailed(failure, factory.describe().attribution());
      settings.listener.onStartFailure(factory.describe(), failure);
      throw failure;
    } finally {
      span.attribute(factory.describe().attribution());
      span.close();
    }
  }

  /** On a thread of its own, since the caller is the one that reads the sandbox's channel. */
  private void reportIdleCpu(Incarnation incarnation, IdleCpuAction action) {
    Incidents.idleCpuExceeded(action, incarnation.info().attribution(Optional.empty()));
    Threads.start(
        "listener", () -> settings.listener.onIdleCpuExceeded(describe(incarnation), action));
  }

  /** Returns false if it ended while it was being prepared, which closed only the bare kernel. */
  private synchronized boolean makeReady(Incarnation incarnation, Kernel prepared) {
    boolean live = incarnation.equals(current);
    if (live) {
      incarnation.prepared(prepared);
    }
    return live;
  }

  private SandboxInfo admit(Incarnation incarnation, EnvironmentKernel kernel) {
    Usage usage = kernel.usage();
    Kernel.Info info = kernel.info();
    Instant now = settings.clock.instant();
    synchronized (this) {
      if (incarnation.equals(current)) {
        lastUsed = now;
        incarnation.started(kernel, info, now);
        // A kernel that this instance had only let go of is back, with nothing lost.
        loss = loss != null && loss.kernelId.equals(info.id()) ? null : loss;
        return incarnation.describe(true, now, now).with(usage);
      }
    }
    kernel.close(EndCause.CLOSED);
    throw Failures.closed();
  }

  private synchronized SandboxException startFailure(Throwable cause) {
    if (closed) {
      return Failures.closed();
    }
    return cause instanceof SandboxException known
        ? known
        : new SandboxException(
            Reason.START_FAILED, "Starting a sandbox threw " + cause.getClass().getName(), cause);
  }

  void lose(Incarnation incarnation, String phrase) {
    boolean old = incarnation.isPastLifetime(settings.clock.instant());
    end(incarnation, old ? EndCause.LIFETIME : EndCause.LOST, phrase, () -> true);
  }

  /** Ends a kernel that has refused a call, or no longer has its conversation's state. */
  void supersede(Incarnation incarnation) {
    end(incarnation, EndCause.SUPERSEDED, incarnation.phraseFor(EndCause.SUPERSEDED), () -> true);
  }

  /**
   * Ends a kernel that has expired or was evicted, unless a call is using it. Between the cells of
   * a queue a kernel is never idle, but the other ends must not wait any longer.
   */
  public void endIfDue(boolean betweenCells) {
    Instant now = settings.clock.instant();
    Incarnation live = current().filter(Incarnation::isReady).orElse(null);
    EndCause cause = dueCause(now, betweenCells);
    if (live != null && cause != null) {
      end(live, cause, live.phraseFor(cause), () -> dueCause(now, betweenCells) == cause);
    }
  }

  private synchronized @Nullable EndCause dueCause(Instant now, boolean betweenCells) {
    if (current == null || !current.isReady() || (leases > 0 && !betweenCells)) {
      return null;
    } else if (evicted) {
      return EndCause.EVICTED;
    } else if (current.isPastLifetime(now)) {
      return EndCause.LIFETIME;
    }
    boolean expired = !now.isBefore(lastUsed.plus(current.spec().idleTimeout()));
    return expired && idle().isPresent() ? EndCause.IDLE : null;
  }

  /** Present if no call is using its kernel, and the registry may end that. */
  public synchronized Optional<Idle> idle() {
    return leases > 0 || current == null || key.scope() == SandboxKey.Scope.OWNED
        ? Optional.empty()
        : Optional.of(new Idle(this, lastUsed, current.spec().metadata(), current.isUnused()));
  }

  /**
   * Ends the kernel if nobody has used it since {@link #idle()} said so. One that has expired ends
   * for that reason.
   */
  public boolean makeRoom(Idle seen) {
    Incarnation live = current().filter(Incarnation::isReady).orElse(null);
    EndCause cause =
        Objects.requireNonNullElse(dueCause(settings.clock.instant(), false), EndCause.CAPACITY);
    return live != null
        && end(live, cause, live.phraseFor(cause), () -> idle().equals(Optional.of(seen)));
  }

  /**
   * Ends the kernel now or, if it is busy, before its next cell. Returns whether there was one.
   *
   * @param silently whether the model is not to be told, as when its chat memory is gone too
   */
  public boolean evict(boolean silently) {
    synchronized (this) {
      if (silently) {
        forget();
      }
      if (current == null) {
        return false;
      }
      evicted = true;
      silent = silently;
    }
    endIfDue(false);
    return true;
  }

  /** Ends the kernel during the caller's turn, and lets an owned slot start another. */
  public void reset() {
    end(EndCause.RESET);
    synchronized (this) {
      ownedLoss = null;
    }
    checkUsable();
  }

  /** Ends the kernel, busy or not, and refuses all later calls. */
  public void close(EndCause cause) {
    synchronized (this) {
      closed = true;
      forget();
    }
    end(cause);
  }

  /** Waits, within a bound, until the kernel that ended last is gone and listeners have heard. */
  public void awaitTeardown() {
    awaitTeardown(List.of(this), settings.closeTimeout);
  }

  /** {@code closeTimeout} is the time that closing may take on top of a kernel's removal. */
  public static void awaitTeardown(List<Slot> slots, Duration closeTimeout) {
    ListenerCalls.beforeWaiting();
    Threads.awaitEnd(
        CompletableFuture.allOf(
            slots.stream().map(Slot::teardown).toArray(CompletableFuture<?>[]::new)),
        closeTimeout);
  }

  private synchronized CompletableFuture<Boolean> teardown() {
    return teardown;
  }

  private void end(EndCause cause) {
    current().ifPresent(any -> end(any, cause, any.phraseFor(cause), () -> true));
  }

  /** {@code stillDue} is asked under the monitor, since a call may have come in the meantime. */
  private boolean end(
      Incarnation incarnation, EndCause cause, String phrase, BooleanSupplier stillDue) {
    Instant now = settings.clock.instant();
    Loss lost =
        incarnation.isStarted()
            ? new Loss(incarnation.kernel().lossNote(cause, phrase), incarnation.info().id())
            : null;
    Runnable closing = null;
    boolean wasReady;
    synchronized (this) {
      if (!incarnation.equals(current) || !stillDue.getAsBoolean()) {
        return false;
      }
      wasReady = incarnation.isReady();
      if (wasReady) {
        // Of several losses in a row, the first is the one that took state that the model knows.
        loss = silent || closed ? null : loss != null || incarnation.isUnused() ? loss : lost;
        pending = incarnation.isUnused() ? beforeEarlyStart : new PendingNotes();
        ownedLoss =
            key.scope() == SandboxKey.Scope.OWNED && cause != EndCause.RESET ? phrase : null;
      }
      if (incarnation.isStarted()) {
        teardown = new CompletableFuture<>();
        closing =
            closing(incarnation, incarnation.describe(leases > 0, lastUsed, now), cause, teardown);
      }
      incarnation.ending(cause, phrase);
      current = null;
      evicted = false;
      silent = false;
    }
    if (wasReady) { // Otherwise its starter tells of it.
      incarnation.warnIfLost(incarnation.runningInvocation());
    }
    incarnation.end();
    if (closing != null) {
      incarnation.tearDown(closing);
    }
    return true;
  }

  private Runnable closing(
      Incarnation incarnation,
      SandboxSnapshot last,
      EndCause cause,
      CompletableFuture<Boolean> done) {
    Kernel kernel = incarnation.kernel();
    return () -> {
      Threads.guarded("Closing a sandbox", () -> kernel.close(cause));
      ListenerCalls.deliver(
          () -> settings.listener.onEnd(last.with(incarnation.usage()), cause), done);
    };
  }
}
