package dev.langchain4j.sandbox.internal.protocol;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.langchain4j.sandbox.internal.BulkInputStream;
import dev.langchain4j.sandbox.spi.StreamHost;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * The frames that wait to be sent, so that no caller ever blocks on a frozen sandbox. Any thread
 * may send, and one thread reads. Control frames go before file data. One task at a time and each
 * transfer's window bound what it holds.
 */
final class Outbox extends BulkInputStream {
  /** The JDK keeps a direct buffer of a write's size for each thread that made one. */
  private static final int MAX_DIRECT_BYTES = 16 << 10;

  private final Queue<Frame> control = new ConcurrentLinkedQueue<>();
  private final Queue<Frame> bulk = new ConcurrentLinkedQueue<>();
  private final Semaphore wakeUps = new Semaphore(0);

  /** Has a permit while the reader waits in a read. Whoever takes it may use {@link #current}. */
  private final Semaphore readerWaits = new Semaphore(0);

  private ByteBuffer current = ByteBuffer.allocate(0);
  private volatile boolean closed;

  /** Puts bytes before the first frame. Called before there is a reader. */
  void prepend(byte[] bytes) {
    current = ByteBuffer.wrap(bytes);
  }

  void send(Frame frame) {
    add(control, frame);
  }

  /** Sends a small frame from this thread if nothing is ahead of it, as far as it fits at once. */
  void send(Frame frame, StreamHost host) {
    if (frame.body.length > MAX_DIRECT_BYTES || !readerWaits.tryAcquire()) {
      send(frame);
      return;
    }
    try {
      if (available() > 0 || closed) {
        send(frame);
        return;
      }
      current = ByteBuffer.wrap(frame.encode());
      host.tryWrite(current);
    } finally {
      if (current.hasRemaining()) {
        wakeReader();
      }
      readerWaits.release();
    }
  }

  void sendBulk(Frame frame) {
    add(bulk, frame);
  }

  private void add(Queue<Frame> queue, Frame frame) {
    if (!closed) {
      queue.add(frame);
      wakeReader();
    }
  }

  /** Ends the reader's current or next {@link #await}. */
  void wakeReader() {
    wakeUps.release();
  }

  /** Waits for a new frame, the end or {@link #wakeReader}. It may return early. */
  void await(long nanos) throws InterruptedIOException {
    try {
      if (wakeUps.tryAcquire(nanos, NANOSECONDS)) {
        wakeUps.drainPermits();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  @Nullable Frame nextFrame() {
    // Looked at first, so that no chunk overtakes the control frame that was sent before it.
    boolean hasBulk = !bulk.isEmpty();
    Frame frame = control.poll();
    return frame == null && hasBulk ? bulk.poll() : frame;
  }

  /** The bytes left of the frame that is being read, or else of the next one. */
  @Override
  public int available() {
    Frame next = current.hasRemaining() ? null : nextFrame();
    if (next != null) {
      current = ByteBuffer.wrap(next.encode());
    }
    return closed ? 0 : current.remaining();
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    while (!closed && length > 0 && available() == 0) {
      readerWaits.release();
      try {
        await(Long.MAX_VALUE);
      } finally {
        readerWaits.acquireUninterruptibly();
      }
    }
    if (closed) {
      wakeReader(); // The copying thread of an attach that failed and was retried may wait too.
      return -1;
    }
    int count = Math.min(length, current.remaining());
    current.get(target, offset, count);
    return count;
  }

  @Override
  public void close() {
    closed = true;
    control.clear();
    bulk.clear();
    wakeReader();
  }
}
