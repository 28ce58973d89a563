package dev.langchain4j.sandbox.internal.protocol;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.internal.Deadline;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.jspecify.annotations.Nullable;

/** The frames that have arrived for one file request, until its caller takes them. */
final class Transfer {
  private static final Frame FAILED = new Frame("failed", "");

  final String id;

  private final BlockingQueue<Frame> arrived;
  private volatile @Nullable SandboxException failure;
  private volatile boolean waiting;

  Transfer(String id, int window) {
    this.id = id;
    this.arrived = new ArrayBlockingQueue<>(window + 2); // With room for the reply and a failure.
  }

  /** Called by the thread that reads the channel. */
  void deliver(Frame frame) throws ProtocolException {
    if (frame.body.length > Transfers.CHUNK_BYTES
        || frame.header.size() > 4
        || !arrived.offer(frame)) {
      throw new ProtocolException("a transfer went past its window");
    }
  }

  /** Makes {@link #next} throw, once the frames that have arrived are taken. */
  void fail(SandboxException cause) {
    failure = cause;
    while (!arrived.offer(FAILED)) {
      arrived.clear();
    }
  }

  /** Whether its caller can do nothing until a frame arrives. */
  boolean isWaiting() {
    return waiting && failure == null && arrived.isEmpty();
  }

  /** The next frame, or null if none came in time. It runs {@code onWait} before it waits. */
  @Nullable Frame next(Duration timeout, Runnable onWait) throws InterruptedException {
    Frame frame = arrived.poll();
    if (frame == null) {
      waiting = true;
      onWait.run();
      Deadline deadline = Deadline.after(timeout);
      do {
        frame = arrived.poll(deadline.step(), NANOSECONDS);
      } while (frame == null && !deadline.hasPassed());
      waiting = false;
    }
    SandboxException cause = failure;
    if (cause != null && FAILED.equals(frame)) {
      throw new SandboxException(
          cause.reason(), String.valueOf(cause.getMessage()), cause.getCause());
    }
    return frame;
  }
}
