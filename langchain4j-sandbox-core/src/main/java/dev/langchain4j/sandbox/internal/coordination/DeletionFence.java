package dev.langchain4j.sandbox.internal.coordination;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Stops one call from writing for a conversation that was deleted after the call began, on any
 * instance. A deletion leaves a tombstone with its time. The fence closes if a tombstone appears
 * after its first look, or is dated between the call's beginning and that look.
 *
 * <p>A write looks before and after itself, and is undone if the fence has closed. If it is still
 * open then, the deletion has yet to remove anything, and will find what was written.
 */
public final class DeletionFence {
  static final String TOMBSTONE = "deleted-";
  private static final Pattern NAME = Pattern.compile(TOMBSTONE + "\\d{1,18}");

  private final RecordGroup records;
  private final Instant began;
  private final AtomicReference<@Nullable List<String>> firstSeen = new AtomicReference<>();
  private volatile boolean closed;

  /** {@code began} is by the system's clock. */
  public DeletionFence(RecordGroups groups, String conversation, Instant began) {
    records = groups.of(conversation);
    this.began = began;
  }

  /**
   * Closes the fences of all calls so far. Follow it with {@link
   * RecordGroups#awaitListingsExpired}.
   */
  public static void closeAll(RecordGroups groups, String conversation) throws IOException {
    RecordGroup records = groups.of(conversation);
    List<String> older = records.list().tombstones();
    records.create(TOMBSTONE + micros(Instant.now()));
    records.delete(older);
  }

  private static long micros(Instant time) {
    return ChronoUnit.MICROS.between(Instant.EPOCH, time);
  }

  /** Takes the first look now, for a call that will write only later. */
  public void look() {
    if (firstSeen.get() == null) {
      isClosed();
    }
  }

  /** A store that cannot be asked leaves the fence as it is. */
  public boolean isClosed() {
    try {
      if (!closed) {
        List<String> tombstones = records.recent().tombstones();
        List<String> first = firstSeen.compareAndExchange(null, tombstones);
        if (first == null
            ? tombstones.stream().anyMatch(this::cameAfterBeginning)
            : !first.containsAll(tombstones)) {
          closed = true;
        }
      }
    } catch (IOException ignored) {
      // The call's own use of the store reports it.
    }
    return closed;
  }

  /** One from the future shows only that the deleting instance's clock is ahead. */
  private boolean cameAfterBeginning(String tombstone) {
    if (!NAME.matcher(tombstone).matches()) {
      return false;
    }
    long at = Long.parseLong(tombstone.substring(TOMBSTONE.length()));
    return at >= micros(began) && at <= micros(Instant.now());
  }

  /** Throws {@code CANCELLED} if it is closed. */
  public void check() {
    if (isClosed()) {
      throw new SandboxException(Reason.CANCELLED, "The conversation was deleted during this call");
    }
  }

  /** Writes unless it is closed. Returns whether the write stands. */
  public boolean write(Runnable write, Runnable undo) {
    if (isClosed()) {
      return false;
    }
    write.run();
    if (isClosed()) {
      undo.run();
    }
    return !closed;
  }
}
