package dev.langchain4j.sandbox.internal.lifecycle;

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

  /** The sandbox to read from. None is started unless it could hold something. */
  Optional<Incarnation> existing() {
    slot.checkUsable();
    boolean mayHoldState =
        slot.current().isPresent()
            || handle.settings().capabilities().attachable()
            || !handle.owner().spec().get().setup().isEmpty();
    return mayHoldState ? Optional.of(start()) : Optional.empty();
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
