package dev.langchain4j.sandbox.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Optional;

/** A stream whose content is made a chunk at a time, when its reader asks. Not thread-safe. */
public final class ChunkedInput extends BulkInputStream {
  private final Failures.Io<Optional<ByteBuffer>> chunks;
  private Optional<ByteBuffer> current = Optional.of(ByteBuffer.allocate(0));

  /** {@code chunks} gives nothing at the end, and is not asked again after that. */
  public ChunkedInput(Failures.Io<Optional<ByteBuffer>> chunks) {
    this.chunks = chunks;
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, target.length);
    if (length == 0) {
      return 0;
    }
    if (!advance()) {
      return -1;
    }
    ByteBuffer chunk = current.orElseThrow();
    int count = Math.min(length, chunk.remaining());
    chunk.get(target, offset, count);
    return count;
  }

  /** Returns whether there is a byte to read. */
  private boolean advance() throws IOException {
    while (current.isPresent() && !current.get().hasRemaining()) {
      current = chunks.get();
    }
    return current.isPresent();
  }
}
