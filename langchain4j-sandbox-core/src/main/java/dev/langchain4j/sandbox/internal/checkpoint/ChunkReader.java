package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.internal.BulkInputStream;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.LruMap;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads segments, checking each chunk, and holds the last few. Thread-safe. */
final class ChunkReader {
  private final CheckpointRepository repository;
  private final Map<String, byte[]> recent;

  /** Runs before each read, and stops it by throwing. */
  private final Failures.IoAction guard;

  /** For reading in {@link #inStoredOrder}. */
  ChunkReader(CheckpointRepository repository) {
    this(repository, 1, () -> {});
  }

  ChunkReader(CheckpointRepository repository, int heldChunks, Failures.IoAction guard) {
    this.repository = repository;
    this.guard = guard;
    recent = LruMap.of(heldChunks);
  }

  /**
   * The order in which each chunk is read only once: folders and empty files, then the others by
   * where they begin. A chunk comes right after the one from which a file runs over into it.
   */
  static List<Manifest.Entry> inStoredOrder(Collection<Manifest.Entry> files) {
    Set<String> chunks = new LinkedHashSet<>();
    Map<String, String> successors = new HashMap<>();
    for (Manifest.Entry file : files) {
      String previous = null;
      for (Manifest.Segment segment : file.dataSegments()) {
        chunks.add(segment.chunk());
        if (previous != null && !previous.equals(segment.chunk())) {
          successors.put(previous, segment.chunk());
        }
        previous = segment.chunk();
      }
    }
    chunks.removeAll(new HashSet<>(successors.values()));
    Map<String, Long> ranks = new HashMap<>();
    for (String first : chunks) {
      for (String chunk = first;
          chunk != null && !ranks.containsKey(chunk);
          chunk = successors.get(chunk)) {
        ranks.put(chunk, (long) ranks.size());
      }
    }
    record Placed(Manifest.Entry file, long position) {}
    return files.stream()
        .map(file -> new Placed(file, positionOf(file, ranks)))
        .sorted(Comparator.comparingLong(Placed::position))
        .map(Placed::file)
        .toList();
  }

  private static long positionOf(Manifest.Entry file, Map<String, Long> ranks) {
    return file.dataSegments().stream()
        .findFirst()
        .map(
            first ->
                ranks.getOrDefault(first.chunk(), 0L) * ChunkWriter.CHUNK_BYTES + first.offset())
        .orElse(-1L);
  }

  InputStream open(List<Manifest.Segment> segments) {
    Iterator<Manifest.Segment> next = segments.iterator();
    return new BulkInputStream() {
      private InputStream current = InputStream.nullInputStream();

      @Override
      public int read(byte[] target, int offset, int length) throws IOException {
        guard.run();
        while (current.available() == 0 && next.hasNext()) {
          Manifest.Segment segment = next.next();
          current =
              new ByteArrayInputStream(chunk(segment.chunk()), segment.offset(), segment.length());
        }
        return length == 0 ? 0 : current.read(target, offset, length);
      }
    };
  }

  private byte[] chunk(String name) throws IOException {
    if (CheckpointRepository.isZeros(name)) {
      return ChunkWriter.zeros();
    }
    byte[] bytes = recent.get(name);
    if (bytes == null) {
      bytes = repository.chunk(name);
      recent.put(name, bytes);
    }
    return bytes;
  }
}
