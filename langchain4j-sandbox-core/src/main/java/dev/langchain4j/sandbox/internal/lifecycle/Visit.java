package dev.langchain4j.sandbox.internal.lifecycle;

import dev.langchain4j.sandbox.spi.Workspace;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One call's stay in a slot. The sandbox counts as busy until it is closed. */
final class Visit implements AutoCloseable {
  final Slot slot;

  private final SandboxHandle handle;
  private final @Nullable Incarnation beingSetUp;
  private boolean hasTurn;
  private boolean used;

  /**
   * A visit during set-up goes straight to that incarnation: its starter is already in the slot.
   */
  Visit(SandboxHandle handle, Slot slot, @Nullable Incarnation beingSetUp) {
    this.handle = handle;
    this.slot = slot;
    this.beingSetUp = beingSetUp;
  }

  boolean isSetUp() {
    return beingSetUp != null;
  }

  /** Waits until the calls that came before have ended. */
  void takeTurn() {
    if (beingSetUp == null) {
      slot.turns.take(handle.settings().maxQueuedCalls(), handle.settings().queueTimeout());
      hasTurn = true;
      slot.endBeforeCell();
    }
  }

  Incarnation start() {
    used = true;
    return beingSetUp != null
        ? beingSetUp
        : slot.start(handle.owner(), fresh -> handle.setUp(slot, fresh));
  }

  /** The files to read from: a live sandbox's, or else the saved ones. */
  Optional<Workspace> readable() {
    boolean live = isLive();
    Optional<Workspace> saved = live ? Optional.empty() : stored();
    return saved.or(() -> startIf(live).map(started -> started.environment().workspace()));
  }

  /** The sandbox to ask. None is started unless it could hold something. */
  Optional<Incarnation> existing() {
    return startIf(isLive() || stored().isPresent());
  }

  private boolean isLive() {
    slot.checkUsable();
    return slot.current().isPresent()
        || (handle.settings().capabilities().attachable()
            && handle.surroundings().isLive(slot.key()));
  }

  private Optional<Workspace> stored() {
    Keeper keeper = handle.settings().keeper();
    if (keeper.equals(Keeper.NONE)) {
      return Optional.empty();
    }
    handle.settings().awaitEnd(slot.teardown());
    return keeper.stored(slot.key());
  }

  /** A set-up gives even a new sandbox some state. */
  private Optional<Incarnation> startIf(boolean holdsState) {
    return holdsState || !handle.owner().spec().get().setup().isEmpty()
        ? Optional.of(start())
        : Optional.empty();
  }

  /** The application has changed the files. */
  void changedFiles() {
    slot.current()
        .flatMap(live -> live.keeping)
        .ifPresent(keeping -> keeping.changed(null, false, false));
  }

  @Override
  public void close() {
    if (beingSetUp == null) {
      if (used) {
        slot.touch();
      }
      if (hasTurn) {
        slot.turns.release();
      }
      handle.surroundings().unpin(slot);
    }
  }
}
