package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.internal.protocol.FileBatches;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Copies files into chunks, each as it was at one moment. A file that is being written is read
 * again after a pause, and is left out unless it has settled or has only grown, as a log does.
 */
final class FileCopier implements FileBatches.Sink {
  /** Together, longer than the second after which the supervisor counts an open file as settled. */
  private static final int RETRIES = 3;

  private static final Duration PAUSE = Duration.ofMillis(400);

  private final ChunkWriter writer;
  private final SaveBudget budget;
  private final ToLongFunction<String> storedSizes;
  private final Map<String, Copy> copies = new HashMap<>();
  private final Map<String, Copy> changing = new HashMap<>();
  private final Map<String, FileBatches.Result> failures = new HashMap<>();
  private List<String> round = List.of();
  private int ended;
  private @Nullable Copy current;

  /** What was read of one file. */
  final class Copy {
    private final List<ChunkWriter.Extent> extents = new ArrayList<>();
    private final CRC32C checksum = new CRC32C();
    private long dataBytes;
    private boolean hasHoles;
    private boolean tooSparse;

    /** The last round's copy, until this one has shown whether it begins with the same bytes. */
    private @Nullable Copy earlier;

    private boolean continuesEarlier;

    /** Valid once the writer has finished. */
    List<Manifest.Segment> segments() {
      return extents.stream().flatMap(extent -> writer.segments(extent).stream()).toList();
    }

    private void addData(byte[] bytes, int offset, int length) {
      add(new ChunkWriter.Extent(writer.position(), length));
      int head = earlier == null ? length : (int) Math.min(length, earlier.dataBytes - dataBytes);
      checksum.update(bytes, offset, head);
      if (earlier != null && head < length) {
        continuesEarlier =
            head + dataBytes > 0
                && !earlier.hasHoles
                && checksum.getValue() == earlier.checksum.getValue();
        earlier = null;
      }
      checksum.update(bytes, offset + head, length - head);
      dataBytes += length;
    }

    private void add(ChunkWriter.Extent extent) {
      int last = extents.size() - 1;
      if (last >= 0 && extents.get(last).isHole() == extent.isHole()) {
        extents.set(last, extents.get(last).longerBy(extent.length()));
      } else {
        extents.add(extent);
      }
    }
  }

  /** {@code storedSizes} gives the size of a file's last stored version, or zero. */
  FileCopier(ChunkWriter writer, SaveBudget budget, ToLongFunction<String> storedSizes) {
    this.writer = writer;
    this.budget = budget;
    this.storedSizes = storedSizes;
  }

  void copy(FileBatches source, List<String> paths) throws IOException {
    round = paths;
    for (int retry = 0; retry <= RETRIES && !round.isEmpty(); retry++) {
      if (retry > 0) {
        budget.pause(PAUSE);
      }
      ended = 0;
      source.readAll(round, this);
      round = round.stream().filter(changing::containsKey).toList();
    }
  }

  /** Null if the file could not be copied. */
  @Nullable Copy copyOf(String path) {
    return copies.get(path);
  }

  boolean isGone(String path) {
    return failures.get(path) == FileBatches.Result.GONE;
  }

  private Copy current() {
    if (current == null) {
      current = new Copy();
      current.earlier = changing.remove(round.get(ended));
    }
    return current;
  }

  @Override
  public void data(byte[] bytes, int offset, int length) throws IOException {
    budget.check(writer.position());
    Copy copy = current();
    if (!copy.tooSparse) {
      copy.addData(bytes, offset, length);
      writer.write(bytes, offset, length);
    }
  }

  @Override
  public void hole(long length) throws IOException {
    budget.check(writer.position());
    Copy copy = current();
    boolean continued = copy.hasHoles && copy.extents.get(copy.extents.size() - 1).isHole();
    copy.tooSparse = copy.tooSparse || !budget.takeHole(length, continued);
    if (!copy.tooSparse) {
      copy.hasHoles = true;
      copy.add(writer.hole(length));
    }
  }

  @Override
  public void end(String path, FileBatches.Result result) throws IOException {
    budget.check(writer.position());
    Copy copy = current();
    current = null;
    ended++;
    // The start of a rewrite also grows, and must not replace a whole file.
    boolean onlyGrew =
        result == FileBatches.Result.CHANGING
            && copy.continuesEarlier
            && !copy.hasHoles
            && copy.dataBytes >= storedSizes.applyAsLong(path);
    if (copy.tooSparse) {
      failures.put(path, FileBatches.Result.UNREADABLE);
    } else if (result == FileBatches.Result.WHOLE || onlyGrew) {
      copies.put(path, copy);
    } else if (result == FileBatches.Result.CHANGING) {
      changing.put(path, copy);
    } else {
      failures.put(path, result);
    }
  }
}
