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
    return stored().or(() -> existing(false).map(live -> live.environment().workspace()));
  }

  private Optional<Workspace> stored() {
    Keeper keeper = handle.settings().keeper();
    if (keeper.equals(Keeper.NONE)
        || slot.current().isPresent()
        || handle.surroundings().isLive(slot.key())) {
      return Optional.empty();
    }
    slot.checkUsable();
    handle.settings().awaitEnd(slot.teardown());
    return keeper.stored(slot.key());
  }

  /** The sandbox to ask. None is started unless it could hold something. */
  Optional<Incarnation> existing() {
    return existing(stored().isPresent());
  }

  private Optional<Incarnation> existing(boolean saved) {
    slot.checkUsable();
    boolean mayHoldState =
        saved
            || slot.current().isPresent()
            || (handle.settings().capabilities().attachable()
                && handle.surroundings().isLive(slot.key()))
            || !handle.owner().spec().get().setup().isEmpty();
    return mayHoldState ? Optional.of(start()) : Optional.empty();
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
