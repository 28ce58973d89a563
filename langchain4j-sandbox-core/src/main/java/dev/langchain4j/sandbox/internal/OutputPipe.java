package dev.langchain4j.sandbox.internal;

import dev.langchain4j.sandbox.SandboxFiles.ContentWriter;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Joins code that writes to an {@link OutputStream} to code that reads an {@link InputStream}.
 *
 * <p>The writer stays on the calling thread, which may hold its transaction, and the reader gets a
 * thread of its own. The reader sees the end of its stream only if the writer returns. Closing the
 * output stream ends nothing, because try-with-resources also closes it after a failure.
 */
public final class OutputPipe extends OutputStream {
  private static final int CHUNK_BYTES = 64 << 10;
  private static final int QUEUED_CHUNKS = 8;

  /** Each item gives the reader a chunk, the end of its stream, or the writer's failure. */
  private final BlockingQueue<Failures.Io<Optional<ByteBuffer>>> queue =
      new ArrayBlockingQueue<>(QUEUED_CHUNKS);

  private final CompletableFuture<Optional<Throwable>> readerEnd = new CompletableFuture<>();

  /** Reads a stream to its end, and bounds its own waits. */
  public interface Reader {
    void readFrom(InputStream content) throws IOException;
  }

  private OutputPipe() {}

  /** Returns when both have ended. If either fails, so does the other, and the first is thrown. */
  public static void connect(ContentWriter writer, Reader reader) throws IOException {
    OutputPipe pipe = new OutputPipe();
    Threads.start("upload", () -> pipe.runReader(reader));
    try {
      OutputStream buffered = new BufferedOutputStream(pipe, CHUNK_BYTES);
      writer.writeTo(buffered);
      buffered.flush();
      pipe.put(Optional::empty);
    } catch (Throwable e) {
      if (pipe.readerEnd.isDone()) {
        pipe.awaitReader();
      }
      pipe.abortReader();
      if (e instanceof IOException) {
        Failures.throwIfInterrupted();
      }
      throw e;
    }
    pipe.awaitReader();
  }

  private void runReader(Reader reader) {
    @Nullable Throwable failure = null;
    try {
      reader.readFrom(new ChunkedInput(this::take));
    } catch (Throwable e) {
      failure = e;
    }
    readerEnd.complete(Optional.ofNullable(failure));
    queue.clear(); // Wakes a writer that waits for room.
  }

  private void abortReader() {
    queue.clear();
    queue.add(
        () -> {
          throw new IOException("The code that wrote the content failed");
        });
    readerEnd.join();
  }

  /** Throws what the reader threw. */
  private void awaitReader() throws IOException {
    Throwable failure = readerEnd.join().orElse(null);
    if (failure instanceof RuntimeException unchecked) {
      throw unchecked;
    } else if (failure instanceof Error error) {
      throw error;
    } else if (failure != null) {
      throw new IOException(failure);
    }
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, bytes.length);
    int end = offset + length;
    int start = offset;
    while (start < end) {
      byte[] chunk = Arrays.copyOfRange(bytes, start, start + Math.min(CHUNK_BYTES, end - start));
      put(() -> Optional.of(ByteBuffer.wrap(chunk)));
      start += chunk.length;
    }
  }

  private void put(Failures.Io<Optional<ByteBuffer>> item) throws IOException {
    if (readerEnd.isDone()) {
      throw new IOException("The file's transfer has ended", readerEnd.join().orElse(null));
    }
    try {
      queue.put(item);
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  private Optional<ByteBuffer> take() throws IOException {
    try {
      return queue.take().get();
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  private static InterruptedIOException interrupted() {
    Thread.currentThread().interrupt();
    return new InterruptedIOException();
  }
}
