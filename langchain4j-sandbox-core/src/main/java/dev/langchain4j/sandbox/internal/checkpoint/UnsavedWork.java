package dev.langchain4j.sandbox.internal.checkpoint;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** Counts a kernel's changes against those that are saved, and says when a save is due. */
final class UnsavedWork {
  private static final Duration RETRY = Duration.ofSeconds(30);
  private static final Duration MAX_AGE = Duration.ofMinutes(1);

  private final InstantSource clock;
  private final Duration delay;
  private Changes changes = new Changes(0, 0, "");
  private Changes saved = changes;

  /** How many changes there were at the last save that had Python to itself, or did not need it. */
  private long tried;

  private Instant changedAt = Instant.MIN;
  private Instant retryAt = Instant.MIN;
  private boolean failing;

  /** When the oldest unsaved change ended. */
  private @Nullable Instant since;

  /** Counts all changes, and those to Python's variables, and names the last cell that ended. */
  record Changes(long all, long python, String lastCell) {}

  /** What a save set out to include, and whether that means reading the variables. */
  record Snapshot(Changes changes, boolean variablesChanged, Instant at) {}

  UnsavedWork(InstantSource clock, Duration delay) {
    this.clock = clock;
    this.delay = delay;
  }

  synchronized void pythonChanging() {
    changes = new Changes(changes.all, changes.python + 1, changes.lastCell);
  }

  synchronized void cellEnded(String id) {
    changes = new Changes(changes.all, changes.python, id);
  }

  /** Counts a change that has ended, well or not. */
  void changed() {
    Instant now = clock.instant();
    synchronized (this) {
      changes = new Changes(changes.all + 1, changes.python, changes.lastCell);
      changedAt = now;
      since = since == null ? now : since;
    }
  }

  synchronized long count() {
    return changes.all;
  }

  /** Whether the files are saved as the first so many changes left them, or later. */
  synchronized boolean hasFilesUpTo(long count) {
    return saved.all >= count;
  }

  synchronized boolean hasAllFiles() {
    return hasFilesUpTo(changes.all);
  }

  synchronized boolean isEmpty() {
    return changes.equals(saved);
  }

  /** Whether a change has ended that no checkpoint holds whole. */
  synchronized boolean hasEndedChanges() {
    return since != null;
  }

  /** Whether a save has something new to try, and is not waiting after a failure. */
  boolean isWorthSaving() {
    Instant now = clock.instant();
    synchronized (this) {
      return changes.all != tried && !now.isBefore(retryAt);
    }
  }

  boolean isQuiet() {
    Instant now = clock.instant();
    synchronized (this) {
      return !now.isBefore(changedAt.plus(delay));
    }
  }

  /** Whether it is too old to give way to another cell. */
  boolean isOverdue() {
    Instant latest = clock.instant().minus(delay.compareTo(MAX_AGE) > 0 ? delay : MAX_AGE);
    synchronized (this) {
      return since != null && !since.isAfter(latest);
    }
  }

  Snapshot snapshot() {
    Instant now = clock.instant();
    synchronized (this) {
      return new Snapshot(changes, changes.python != saved.python, now);
    }
  }

  /**
   * Records a save that landed.
   *
   * @param pythonBusy whether it had to leave the variables for a later save
   * @param whole if false, it holds only the files
   */
  synchronized void saved(Snapshot seen, boolean pythonBusy, boolean whole) {
    Changes included = seen.changes;
    tried = pythonBusy ? tried : included.all;
    saved = whole ? included : new Changes(included.all, saved.python, included.lastCell);
    if (whole) {
      since = changes.all == included.all ? null : seen.at;
      failing = false;
    }
  }

  synchronized void forgetFailures() {
    failing = false;
  }

  /** Postpones the next save. Returns whether this is the first of a series of failures. */
  boolean failed() {
    Instant now = clock.instant();
    synchronized (this) {
      retryAt = now.plus(RETRY);
      boolean first = !failing;
      failing = true;
      return first;
    }
  }
}
