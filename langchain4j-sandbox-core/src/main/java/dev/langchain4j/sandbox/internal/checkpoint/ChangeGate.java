package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.internal.Threads;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Every change to a conversation's state passes through here. To end its kernel, the gate is closed
 * to new changes, those inside get time to finish, and then it is sealed for the last save. A
 * change that is still inside then cannot be confirmed.
 */
final class ChangeGate {
  private final Set<Change> inside = new HashSet<>();
  private boolean closed;
  private boolean sealed;

  /** A cell, a write, a deletion or the setting of a variable, from its beginning to its end. */
  final class Change {
    private final CompletableFuture<Boolean> left = new CompletableFuture<>();
    private volatile boolean allowed;

    /** Says that the conversation's lock allows it. */
    void allow() {
      allowed = true;
    }

    boolean isTooLate() {
      synchronized (ChangeGate.this) {
        return sealed;
      }
    }

    void leave() {
      synchronized (ChangeGate.this) {
        inside.remove(this);
      }
      left.complete(true);
    }
  }

  /** Empty if the gate is closed. */
  synchronized Optional<Change> enter() {
    if (closed) {
      return Optional.empty();
    }
    Change change = new Change();
    inside.add(change);
    return Optional.of(change);
  }

  synchronized boolean isClosed() {
    return closed;
  }

  synchronized boolean isEmpty() {
    return inside.isEmpty();
  }

  /** Closes the gate unless a change is under way. Returns whether it is closed. */
  synchronized boolean closeIfUnused() {
    closed |= inside.stream().noneMatch(change -> change.allowed);
    return closed;
  }

  synchronized void close() {
    closed = true;
  }

  /** Waits, so long at most, for the changes that are inside now. */
  void awaitInside(Duration most) {
    CompletableFuture<?>[] leaving;
    synchronized (this) {
      leaving = inside.stream().map(change -> change.left).toArray(CompletableFuture<?>[]::new);
    }
    Threads.await(CompletableFuture.allOf(leaving), most);
  }

  synchronized void seal() {
    sealed = true;
  }
}
