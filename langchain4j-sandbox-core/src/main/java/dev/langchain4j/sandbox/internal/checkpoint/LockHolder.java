package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.internal.coordination.ConversationLock;
import dev.langchain4j.sandbox.internal.text.Note;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One kernel's lock on its conversation, and the losses that pass from one holder to the next. */
final class LockHolder {
  private static final Logger log = LoggerFactory.getLogger(LockHolder.class);

  private final ConversationLock lock;
  private final MissingWork missing;
  private final boolean attached;
  private final Duration timeout;
  private final Instant startedAt;
  private final Checkpoints.Start start;
  private final CompletableFuture<Boolean> released = new CompletableFuture<>();
  private final Set<String> readNotices = ConcurrentHashMap.newKeySet();
  private volatile Map<String, String> notices = Map.of();
  private volatile Note failure = Note.NONE;

  LockHolder(
      ConversationLock lock,
      MissingWork missing,
      boolean attached,
      Checkpoints.Settings settings,
      Checkpoints.Start start) {
    this.lock = lock;
    this.missing = missing;
    this.attached = attached;
    timeout = settings.timeout();
    startedAt = settings.clock().instant();
    this.start = start;
  }

  ConversationLock lock() {
    return lock;
  }

  /** When the kernel first asked for the lock. */
  Instant startedAt() {
    return startedAt;
  }

  void acquire() throws IOException {
    try {
      start.index().run();
      // A sandbox that was there before still has what ran after its last checkpoint.
      lock.acquire(timeout, lost -> attached && !lost ? Optional.empty() : missing.describe(lost));
    } catch (IOException e) {
      failure = CheckpointException.forModel(e);
      throw e;
    }
    if (start.fence().isClosed()) {
      lock.abandon(); // It was deleted before there was a lock to revoke.
    }
  }

  void tryToAcquire() {
    try {
      acquire();
    } catch (IOException e) {
      log.warn("A sandbox starts without its lock, and saves once it has it: {}", e.toString());
    }
  }

  /** Why it does not have the lock, if it does not. */
  Optional<Note> failure() {
    return lock.isAcquired() ? Optional.empty() : Optional.of(failure);
  }

  /** Call it as a cell is admitted, which is when the cell can still be warned of a failure. */
  void fetchNotices() throws IOException {
    notices = lock.notices().read();
  }

  /** The notices that no cell has reported, as far as the store has shown them. */
  Optional<Note> unreadNotices() {
    try {
      fetchNotices();
    } catch (IOException e) {
      log.debug("The loss notices are those from the cell's admission", e);
    }
    List<String> texts = new ArrayList<>();
    notices.forEach(
        (name, text) -> {
          if (readNotices.add(name)) {
            texts.add(text);
          }
        });
    notices = Map.of();
    return texts.isEmpty() ? Optional.empty() : Optional.of(MissingWork.join(texts));
  }

  void removeReadNotices() {
    try {
      lock.notices().remove(readNotices);
      readNotices.clear();
    } catch (IOException e) {
      log.debug("A loss notice stays, and may be reported again", e);
    }
  }

  /**
   * Tells the next holder how this one ended.
   *
   * @param cutOffCell the code of a cell that was still running
   * @param unreported whether the store may not know that there is unsaved work
   */
  void finish(boolean saved, Optional<String> cutOffCell, boolean unreported) {
    try {
      if (saved && lock.isAcquired() && lock.status() != ConversationLock.Status.REVOKED) {
        lock.leaveNotice(cutOffCell.map(MissingWork::cutOff));
        lock.markSaved(() -> true);
      }
    } catch (IOException e) {
      log.debug("The store will not know that all is saved", e);
    }
    if (!saved && unreported) {
      lock.reportLossLater(start.fence());
    }
  }

  void release() {
    lock.release();
    released.complete(true);
  }

  /** For a kernel that ends before it has taken a call. */
  void releaseUnused() {
    finish(true, Optional.empty(), false);
    release();
  }

  CompletionStage<Boolean> released() {
    return released;
  }
}
