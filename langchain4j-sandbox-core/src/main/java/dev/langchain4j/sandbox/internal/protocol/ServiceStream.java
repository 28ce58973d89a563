package dev.langchain4j.sandbox.internal.protocol;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.internal.BulkInputStream;
import dev.langchain4j.sandbox.internal.ByteSink;
import dev.langchain4j.sandbox.spi.Connection;
import dev.langchain4j.sandbox.spi.Service;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** One connection on the channel. Each side has at most a window of bytes unacknowledged. */
final class ServiceStream implements Connection {
  private static final int WINDOW_BYTES = 256 << 10;
  private static final int CHUNK_BYTES = 64 << 10;

  private final String id;
  private final Service service;
  private final Outbox outbox;
  private final Runnable onClose;

  /** One permit for each byte that the sandbox has room for. */
  private final Semaphore room = new Semaphore(WINDOW_BYTES);

  /** Has a permit whenever a reader should look again for bytes or for the end. */
  private final Semaphore readable = new Semaphore(0);

  private final AtomicBoolean closed = new AtomicBoolean();
  private final AtomicInteger uncredited = new AtomicInteger();
  private volatile boolean ended;

  /** The bytes that have arrived and were not yet read. Guarded by this. */
  private ByteBuffer unread = ByteBuffer.allocate(0);

  ServiceStream(String id, Service service, Outbox outbox, Runnable onClose) {
    this.id = id;
    this.service = service;
    this.outbox = outbox;
    this.onClose = onClose;
  }

  static ObjectNode header(String id, String step) {
    return Frame.header("stream", id).put("step", step);
  }

  void receive(byte[] bytes) throws ProtocolException {
    append(bytes);
    readable.release();
  }

  private synchronized void append(byte[] bytes) throws ProtocolException {
    if (bytes.length > WINDOW_BYTES - unread.remaining() - uncredited.get()) {
      throw new ProtocolException("a stream went past its window");
    }
    if (bytes.length > unread.capacity() - unread.limit()) {
      unread = ByteBuffer.allocate(2 * unread.remaining() + bytes.length).put(unread).flip();
    }
    int end = unread.limit();
    unread.limit(end + bytes.length).put(end, bytes);
  }

  private synchronized int remove(byte[] target, int offset, int length) {
    int count = Math.min(length, unread.remaining());
    unread.get(target, offset, count);
    uncredited.addAndGet(count);
    return count;
  }

  void credit(int bytes) throws ProtocolException {
    // The end adds permits to free the writer, so it is looked at after them.
    if (bytes <= 0 || (bytes > WINDOW_BYTES - room.availablePermits() && !ended)) {
      throw new ProtocolException("it acknowledged bytes that were not sent");
    }
    if (!ended) {
      room.release(bytes);
    }
  }

  /** Ends both directions. What has arrived can still be read. */
  void end() {
    if (!ended) {
      ended = true;
      readable.release();
      room.release(WINDOW_BYTES);
    }
  }

  private int take(byte[] target, int offset, int length) throws IOException {
    while (!closed.get()) {
      readable.drainPermits();
      boolean last = ended;
      int count = remove(target, offset, length);
      if (uncredited.get() >= CHUNK_BYTES) {
        outbox.send(new Frame(header(id, "credit").put("bytes", uncredited.getAndSet(0))));
      }
      if (count > 0 || length == 0) {
        return count;
      }
      if (last) {
        break;
      }
      acquire(readable);
    }
    return -1;
  }

  private void send(byte[] bytes, int from, int to) throws IOException {
    for (int next = from; next < to; ) {
      if (!ended) {
        acquire(room);
      }
      if (ended) {
        throw new IOException("The sandbox closed the connection");
      }
      int granted = 1 + room.drainPermits();
      int count = Math.min(to - next, Math.min(granted, CHUNK_BYTES));
      room.release(granted - count);
      outbox.sendBulk(new Frame(header(id, "data"), Arrays.copyOfRange(bytes, next, next + count)));
      next += count;
    }
  }

  /** The sandbox's lifetime bounds the wait, since its end ends every stream. */
  private static void acquire(Semaphore semaphore) throws InterruptedIOException {
    try {
      semaphore.acquire();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  @Override
  public Service service() {
    return service;
  }

  @Override
  public InputStream input() {
    return new BulkInputStream() {
      @Override
      public int read(byte[] target, int offset, int length) throws IOException {
        return take(target, offset, length);
      }
    };
  }

  @Override
  public OutputStream output() {
    return ByteSink.asStream((bytes, offset, length) -> send(bytes, offset, offset + length));
  }

  @Override
  public void close() {
    if (!closed.getAndSet(true)) {
      onClose.run();
      if (!ended) {
        outbox.sendBulk(new Frame(header(id, "close")));
      }
      end();
    }
  }
}
