package dev.langchain4j.sandbox.internal.lifecycle;

import static java.util.Objects.requireNonNull;

import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The state machine behind one key. It is empty, or has a current {@link Incarnation} that is
 * starting or live.
 *
 * <p>Every transition is made under this object's monitor, and none does I/O or runs application
 * code there. The first caller to find the slot empty does the start on its own thread, and the
 * others wait for it. An end only lets go of the incarnation; destroying it and telling listeners
 * follow on a background thread, so a channel's reader may report a loss.
 *
 * <p>A call is counted in {@code users} before it looks at the incarnation. Expiry and eviction
 * check that count under the same monitor, so they never end a sandbox that a call is about to use.
 * The registry's lock may be held when this one is taken, never the other way round.
 */
public final class Slot {
  private static final CompletableFuture<Boolean> NOTHING_ENDED =
      CompletableFuture.completedFuture(false);

  final Turns turns = new Turns();
  final Mailbox mailbox = new Mailbox();

  private final SandboxKey key;
  private final Surroundings surroundings;
  private final Surroundings.Settings settings;

  private @Nullable Incarnation current;
  private CompletableFuture<Boolean> teardown = NOTHING_ENDED;
  private int users;
  private Instant lastUsed = Instant.EPOCH;
  private @Nullable Eviction eviction;
  private @Nullable String ownedLoss;
  private boolean closed;

  private record Eviction(boolean silent) {}

  /** An idle sandbox that could make room. */
  public record Idle(Slot slot, Instant since, Map<String, String> metadata) {}

  public Slot(SandboxKey key, Surroundings surroundings) {
    this.key = key;
    this.surroundings = surroundings;
    this.settings = surroundings.settings();
  }

  public SandboxKey key() {
    return key;
  }

  public synchronized void enter() {
    endIfDue();
    users++;
  }

  public synchronized void leave() {
    users--;
    endIfDue();
  }

  synchronized void touch() {
    lastUsed = settings.clock().instant();
  }

  /** Whether nothing is behind it and nobody is in it. */
  public synchronized boolean isVacant() {
    return current == null && users == 0 && teardown.isDone();
  }

  public boolean hasNews() {
    return !mailbox.isEmpty();
  }

  synchronized Optional<Incarnation> current() {
    return Optional.ofNullable(current);
  }

  synchronized CompletableFuture<Boolean> teardown() {
    return teardown;
  }

  synchronized void checkUsable() {
    if (closed) {
      throw Failures.closed();
    }
    if (ownedLoss != null) {
      throw Failures.lost(ownedLoss);
    }
  }

  /** The live incarnation, started if need be. {@code setUp} prepares a new one. */
  Incarnation start(Owner owner, Consumer<Incarnation> setUp) {
    Incarnation incarnation;
    CompletableFuture<Boolean> predecessor = null;
    synchronized (this) {
      checkUsable();
      if (current == null) {
        current = new Incarnation(owner);
        predecessor = teardown;
      }
      incarnation = current;
    }
    if (predecessor == null) {
      // The starter itself comes back here when its listener or set-up uses the sandbox.
      return incarnation.starter.equals(Thread.currentThread()) && incarnation.started != null
          ? incarnation
          : incarnation.awaitReady();
    }
    try {
      // Its seat is then free, and an attachable runtime will not find the old environment.
      settings.awaitEnd(predecessor);
      bringUp(incarnation, setUp);
      incarnation.ready.complete(incarnation);
      return incarnation;
    } catch (RuntimeException | Error e) {
      SandboxException failure = startFailure(e);
      end(incarnation, EndCause.LOST, "its start failed");
      incarnation.ready.completeExceptionally(failure);
      settings.listener().onStartFailure(failure);
      throw failure;
    }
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

  private void bringUp(Incarnation incarnation, Consumer<Incarnation> setUp) {
    long began = System.nanoTime();
    SandboxSpec spec = Checks.notNull(incarnation.owner.spec().get(), "A conversation's spec");
    Lease lease = surroundings.acquire(key, spec, incarnation.ended);
    SandboxInfo info = null;
    synchronized (this) {
      if (current == incarnation) {
        touch();
        incarnation.started = new Incarnation.Started(lease, spec, lastUsed);
        info = describe(incarnation);
      }
    }
    if (info == null) {
      lease.end(EndCause.CLOSED);
      throw Failures.closed();
    }
    settings.listener().onStart(info, Duration.ofNanos(System.nanoTime() - began));
    incarnation.announced.complete(true);
    mailbox.regained(info.id());
    Threads.when(lease.environment().ended(), cause -> lose(incarnation, cause));
    setUp.accept(incarnation);
    if (!lease.environment().attached()) {
      lease.environment().ready();
    }
  }

  synchronized void lose(Incarnation incarnation, String phrase) {
    boolean old = !settings.clock().instant().isBefore(endOfLife(incarnation));
    end(incarnation, old ? EndCause.LIFETIME : EndCause.LOST, phrase);
  }

  /** Ends a sandbox that has expired or was evicted, unless a call is in it. */
  public synchronized void endIfDue() {
    if (users == 0) {
      endBeforeCell();
      Incarnation live = current;
      if (live != null
          && live.isReady()
          && key.scope() != SandboxKey.Scope.OWNED
          && !settings.clock().instant().isBefore(lastUsed.plus(live.spec().idleTimeout()))) {
        end(live, EndCause.IDLE, "it was idle for " + Text.duration(live.spec().idleTimeout()));
      }
    }
  }

  /**
   * Between two cells of a queue the sandbox is never idle, but these ends must not wait longer.
   */
  synchronized void endBeforeCell() {
    Incarnation live = current;
    if (live == null || !live.isReady()) {
      return;
    }
    if (eviction != null) {
      boolean silent = eviction.silent;
      end(live, EndCause.EVICTED, "the application ended it");
      if (silent) {
        mailbox.clear();
      }
    } else if (!settings.clock().instant().isBefore(endOfLife(live))) {
      end(
          live,
          EndCause.LIFETIME,
          "it reached its lifetime of " + Text.duration(live.spec().lifetime()));
    }
  }

  /** Lets a sandbox that has gone quiet be saved. */
  public synchronized void saveIfQuiet() {
    Instant now = settings.clock().instant();
    if (users == 0
        && current != null
        && current.isReady()
        && !now.isBefore(lastUsed.plus(settings.keeper().delay()))) {
      current.keeping.ifPresent(keeping -> keeping.saveInBackground(now));
    }
  }

  private static Instant endOfLife(Incarnation incarnation) {
    return requireNonNull(incarnation.started).at().plus(incarnation.spec().lifetime());
  }

  /**
   * Ends the sandbox now or, if it is busy, before its next cell. The result says whether there was
   * one, once an end that is under way is complete.
   *
   * @param silent whether the model is not to be told, as when its chat memory is gone too
   */
  public synchronized CompletableFuture<Boolean> evict(boolean silent) {
    if (silent) {
      mailbox.clear();
    }
    if (current == null) {
      return NOTHING_ENDED;
    }
    eviction = new Eviction(silent);
    endIfDue();
    return teardown.thenApply(done -> true);
  }

  public synchronized Optional<Idle> idle() {
    return users > 0 || current == null || key.scope() == SandboxKey.Scope.OWNED
        ? Optional.empty()
        : Optional.of(new Idle(this, lastUsed, current.spec().metadata()));
  }

  /** Ends the sandbox if nobody has used it since {@link #idle()} said so. */
  public synchronized Optional<CompletableFuture<Boolean>> makeRoom(Idle seen) {
    if (current == null || !idle().equals(Optional.of(seen))) {
      return Optional.empty();
    }
    end(current, EndCause.CAPACITY, "it was idle, and others needed the room");
    return Optional.of(teardown);
  }

  synchronized CompletableFuture<Boolean> reset(boolean byModel) {
    if (closed) {
      throw Failures.closed();
    }
    if (current != null) {
      end(current, EndCause.RESET, "the application reset it");
    }
    ownedLoss = null;
    if (byModel) {
      mailbox.clear();
    }
    return teardown;
  }

  /** Ends the sandbox, busy or not, and refuses all later calls. */
  public synchronized CompletableFuture<Boolean> close(EndCause cause) {
    closed = true;
    if (current != null) {
      end(current, cause, "it was closed");
    }
    mailbox.clear();
    return teardown;
  }

  public synchronized Optional<SandboxInfo> info() {
    return current == null || current.started == null
        ? Optional.empty()
        : Optional.of(describe(current));
  }

  private SandboxInfo describe(Incarnation incarnation) {
    Incarnation.Started started = requireNonNull(incarnation.started);
    return new SandboxSnapshot(
        started.lease().environment().incarnation(),
        Optional.ofNullable(incarnation.owner.conversation()),
        Optional.of(started.lease().digest()),
        started.spec().metadata(),
        users > 0 ? SandboxInfo.State.BUSY : SandboxInfo.State.IDLE,
        started.at(),
        Duration.between(started.at(), settings.clock().instant()),
        Optional.of(lastUsed));
  }

  private synchronized void end(Incarnation incarnation, EndCause cause, String phrase) {
    if (current != incarnation) {
      return;
    }
    current = null;
    eviction = null;
    TaskRun cutOff = incarnation.running;
    boolean save = incarnation.isReady() && cause != EndCause.LOST && cause != EndCause.RESET;
    incarnation.end(cause, phrase);
    Incarnation.Started started = incarnation.started;
    if (started == null) {
      return;
    }
    if (incarnation.isReady()) {
      mailbox.lost(
          incarnation.keeping.isPresent() && cause != EndCause.RESET
              ? Notes.sandboxReplaced(phrase)
              : Notes.sandboxLost(phrase, incarnation.names),
          started.lease().environment().incarnation());
      ownedLoss = key.scope() == SandboxKey.Scope.OWNED ? phrase : null;
    }
    SandboxInfo info = describe(incarnation);
    teardown =
        incarnation.announced.thenApplyAsync(
            announced -> {
              if (save) {
                Listeners.guarded("The last checkpoint", () -> incarnation.saveBeforeEnd(cutOff));
              }
              settings.recorder().ended(incarnation.owner, cause);
              started.lease().end(cause);
              settings.listener().onEnd(info, cause);
              return true;
            },
            settings.background());
    Threads.when(
        teardown.thenApplyAsync(done -> this, settings.background()), surroundings::vacated);
  }
}
