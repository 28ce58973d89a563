package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.internal.Failures;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;

/** Packs files and pickles into chunks, and stores each while the next is being filled. */
final class ChunkWriter {
  static final int CHUNK_BYTES = 2 << 20;
  private static final int IN_FLIGHT = 3;
  private static final byte[] ZEROS = new byte[CHUNK_BYTES];

  private final CheckpointRepository repository;
  private final long generation;
  private final Executor background;
  private final List<String> chunks = new ArrayList<>();
  private final Deque<FutureTask<Boolean>> storing = new ArrayDeque<>();
  private final ByteArrayOutputStream buffer = new ByteArrayOutputStream();
  private long position;

  /** The chunk of zeros that all holes refer to, or empty until there is a hole. */
  private String zeroChunk = "";

  /** A run of the bytes that were written, or else a hole. */
  record Extent(long start, long length) {
    private static final long HOLE = -1;

    boolean isHole() {
      return start == HOLE;
    }

    Extent longerBy(long more) {
      return new Extent(start, length + more);
    }
  }

  ChunkWriter(CheckpointRepository repository, long generation, Executor background) {
    this.repository = repository;
    this.generation = generation;
    this.background = background;
  }

  /** A whole chunk of zeros, which the caller must not change. */
  static byte[] zeros() {
    return ZEROS;
  }

  /** How many bytes have been written. */
  long position() {
    return position;
  }

  void write(byte[] bytes, int offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      int count = Math.min(length - done, CHUNK_BYTES - buffer.size());
      buffer.write(bytes, offset + done, count);
      done += count;
      position += count;
      if (buffer.size() == CHUNK_BYTES) {
        flush();
      }
    }
  }

  /** A run of zeros, which takes no room of its own. */
  Extent hole(long length) throws IOException {
    if (zeroChunk.isEmpty()) {
      zeroChunk = CheckpointRepository.chunkName(generation, ZEROS);
      store(zeroChunk, ZEROS);
    }
    return new Extent(Extent.HOLE, length);
  }

  private void flush() throws IOException {
    byte[] bytes = buffer.toByteArray();
    buffer.reset();
    String name = CheckpointRepository.chunkName(generation, bytes);
    chunks.add(name);
    store(name, bytes);
  }

  private void store(String name, byte[] bytes) throws IOException {
    FutureTask<Boolean> task =
        new FutureTask<>(() -> repository.store().create(repository.digest(), name, bytes));
    storing.add(task);
    background.execute(task);
    awaitAllBut(IN_FLIGHT - 1);
  }

  /** Each wait is bounded, as every call of the store is. */
  private void awaitAllBut(int count) throws IOException {
    try {
      while (storing.size() > count) {
        storing.removeFirst().get();
      }
    } catch (InterruptedException e) {
      throw Failures.cancelled(e);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException failure ? failure : new IOException(e.getCause());
    }
  }

  void finish() throws IOException {
    if (buffer.size() > 0) {
      flush();
    }
    awaitAllBut(0);
  }

  /** Where an extent is stored. Valid after {@link #finish}. */
  List<Manifest.Segment> segments(Extent extent) {
    long start = extent.isHole() ? 0 : extent.start;
    long end = start + extent.length;
    List<Manifest.Segment> segments = new ArrayList<>();
    for (long at = start; at < end; ) {
      int offset = (int) (at % CHUNK_BYTES);
      int length = (int) Math.min(end - at, CHUNK_BYTES - offset);
      String chunk = extent.isHole() ? zeroChunk : chunks.get((int) (at / CHUNK_BYTES));
      segments.add(new Manifest.Segment(chunk, offset, length));
      at += length;
    }
    return segments;
  }

  /** Deletes what it wrote, as far as the store allows. The next checkpoint prunes the rest. */
  void discard() {
    try {
      while (!storing.isEmpty()) {
        try {
          awaitAllBut(0);
        } catch (IOException ignored) {
          // That chunk needs no deleting.
        }
      }
      repository.deleteChunks(chunks);
      if (!zeroChunk.isEmpty()) {
        repository.deleteChunks(List.of(zeroChunk));
      }
    } catch (IOException ignored) {
      // The store has failed, which the caller is about to report.
    }
  }
}
