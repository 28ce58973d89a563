package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The bounds on one save: its time, its bytes, and the holes that its manifest can list. */
final class SaveBudget {
  /** Each hole takes a segment for every 2 MiB, and so counts as at least this long. */
  private static final long LEAST_HOLE_BYTES = ChunkWriter.CHUNK_BYTES;

  private static final long MAX_HOLE_BYTES = 64L << 30;

  private final CompletableFuture<?> aborted;
  private final Duration timeout;
  private final long deadline;
  private final long maxBytes;
  private long holeBytesLeft = MAX_HOLE_BYTES;

  SaveBudget(SandboxSpec spec, Duration timeout, CompletableFuture<?> aborted) {
    this.aborted = aborted;
    this.timeout = timeout;
    deadline = System.nanoTime() + timeout.toNanos();
    maxBytes = spec.downloadBytes() + 2 * spec.memoryBytes();
  }

  /** Throws if the save must stop, now that it has written so many bytes. */
  void check(long written) throws IOException {
    if (aborted.isDone()) {
      throw new SaveAttempt.Aborted();
    }
    if (deadline - System.nanoTime() < 0) {
      throw new CheckpointException(NoteKind.SAVE_TOO_SLOW.with(timeout));
    }
    if (written > maxBytes) {
      throw new CheckpointException(NoteKind.SAVE_TOO_LARGE.with(maxBytes));
    }
  }

  void pause(Duration time) throws IOException {
    Threads.await(aborted, time);
    check(0);
  }

  /** Counts the holes of a file that is kept as it was stored. */
  void keep(Manifest.Entry file) {
    holeBytesLeft -= LEAST_HOLE_BYTES * (file.segments().size() - file.dataSegments().size());
  }

  /** Returns whether there is room for a hole, or for more of one that is {@code continued}. */
  boolean takeHole(long length, boolean continued) {
    long cost = continued ? length : Math.max(length, LEAST_HOLE_BYTES);
    if (cost > holeBytesLeft) {
      return false;
    }
    holeBytesLeft -= cost;
    return true;
  }
}
