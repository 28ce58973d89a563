package dev.langchain4j.sandbox.internal.protocol;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Deadline;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Text;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.nio.file.AccessDeniedException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The file requests in flight on one channel. Each side sends a chunk only when the other has given
 * it credit for one. The caller's thread does all the copying.
 */
final class Transfers {
  static final int CHUNK_BYTES = 128 << 10;

  /** The chunks that the supervisor sends before it has any credit. */
  private static final int INITIAL_WINDOW = 8;

  private static final int MAX_TRANSFERS = 8;

  static final Limits STREAMED = new Limits(INITIAL_WINDOW, Duration.ofSeconds(20));

  /** Each window costs a call to the service, which may itself be slow to fail. */
  static final Limits POLLED = new Limits(32, Duration.ofMinutes(2));

  /** How many chunks may be in flight, and how long a request may go unanswered. */
  record Limits(int window, Duration timeout) {}

  /** Takes an answer, piece by piece. */
  interface Chunks {
    void accept(byte[] chunk) throws IOException;
  }

  /** Makes an upload's chunks. */
  interface Source {
    void writeTo(Chunks chunks) throws IOException;
  }

  private interface Steps {
    long run(Transfer transfer) throws IOException;
  }

  private final Outbox outbox;
  private final CompletableFuture<String> ended;
  private final Limits limits;
  private final Map<String, Transfer> open = new ConcurrentHashMap<>();
  private final Semaphore permits = new Semaphore(MAX_TRANSFERS, true);
  private final AtomicLong ids = new AtomicLong();

  Transfers(Outbox outbox, CompletableFuture<String> ended, Limits limits) {
    this.outbox = outbox;
    this.ended = ended;
    this.limits = limits;
  }

  void deliver(Frame frame) throws ProtocolException {
    Transfer transfer = open.get(frame.id());
    if (transfer != null) {
      transfer.deliver(frame);
    }
  }

  void channelEnded(String cause) {
    open.values().forEach(transfer -> transfer.fail(Failures.lost(cause)));
  }

  boolean isEmpty() {
    return open.isEmpty();
  }

  List<Transfer> waiting() {
    return open.values().stream().filter(Transfer::isWaiting).toList();
  }

  /** Returns the size of what it sent. */
  long upload(String type, String path, InputStream content) throws IOException {
    return upload(
        type,
        path,
        chunks -> {
          for (byte[] chunk = nextChunk(content); chunk.length > 0; chunk = nextChunk(content)) {
            chunks.accept(chunk);
          }
        });
  }

  /** Sends a request, and then the source's chunks. Returns their size. */
  long upload(String type, String path, Source source) throws IOException {
    return request(
        type,
        path,
        new byte[0],
        transfer -> {
          Upload upload = new Upload(transfer, path);
          source.writeTo(upload);
          return upload.finish();
        });
  }

  /** Keeps one upload within its window. */
  private final class Upload implements Chunks {
    private final Transfer transfer;
    private final String path;
    private int inFlight;
    private long size;

    Upload(Transfer transfer, String path) {
      this.transfer = transfer;
      this.path = path;
    }

    @Override
    public void accept(byte[] chunk) {
      if (inFlight == limits.window) {
        next(transfer, path);
      } else {
        inFlight++;
      }
      outbox.sendBulk(new Frame(Frame.header("data", transfer.id), chunk));
      size += chunk.length;
    }

    long finish() {
      outbox.sendBulk(new Frame("end", transfer.id));
      for (; inFlight >= 0; inFlight--) {
        if (next(transfer, path).type().equals("reply")) {
          return size;
        }
      }
      throw broken("a write was never answered");
    }
  }

  private static byte[] nextChunk(InputStream content) throws IOException {
    byte[] chunk = new byte[CHUNK_BYTES];
    int count = content.readNBytes(chunk, 0, chunk.length);
    return count == chunk.length ? chunk : Arrays.copyOf(chunk, count);
  }

  /** Sends a request of any other type, and passes on an answer of at most so many bytes. */
  void download(String type, String path, long most, Chunks chunks) throws IOException {
    download(type, path, new byte[0], most, chunks);
  }

  void download(String type, String path, byte[] body, long most, Chunks chunks)
      throws IOException {
    request(
        type,
        path,
        body,
        transfer -> {
          for (int window = INITIAL_WINDOW; window < limits.window; window++) {
            outbox.send(new Frame("credit", transfer.id));
          }
          long size = 0;
          for (Frame frame = next(transfer, path);
              !frame.type().equals("reply");
              frame = next(transfer, path)) {
            if (frame.body.length == 0) {
              throw broken("it sent an empty chunk");
            }
            size += frame.body.length;
            if (size > most) {
              throw new SandboxException(
                  Reason.TOO_LARGE,
                  "The answer about " + Text.quote(path) + " is over " + Text.size(most));
            }
            outbox.send(new Frame("credit", transfer.id));
            chunks.accept(frame.body);
          }
          return size;
        });
  }

  private long request(String type, String path, byte[] body, Steps steps) throws IOException {
    try {
      if (!Deadline.after(Duration.ofSeconds(60))
          .await(nanos -> permits.tryAcquire(nanos, NANOSECONDS))) {
        throw new SandboxException(
            Reason.BUSY, "This sandbox had " + MAX_TRANSFERS + " other file transfers for 60 s");
      }
      Transfer transfer = new Transfer(Long.toString(ids.incrementAndGet()), limits.window);
      boolean finished = false;
      try {
        open.put(transfer.id, transfer);
        if (ended.isDone()) {
          throw Failures.lost(ended.join());
        }
        outbox.send(new Frame(Frame.header(type, transfer.id).put("path", path), body));
        long size = steps.run(transfer);
        finished = true;
        return size;
      } finally {
        open.remove(transfer.id);
        if (!finished) {
          outbox.send(new Frame("cancel", transfer.id));
        }
        permits.release();
        wakePoller();
      }
    } catch (InterruptedException e) {
      throw Failures.cancelled(e);
    }
  }

  /**
   * A polling transport decides when to call by what the transfers are doing. A stream does not.
   */
  private void wakePoller() {
    if (limits.equals(POLLED)) {
      outbox.wakeReader();
    }
  }

  /** The transfer's next frame. A refusal in it is thrown. */
  private Frame next(Transfer transfer, String path) {
    Frame frame;
    try {
      frame = transfer.next(limits.timeout, this::wakePoller);
    } catch (InterruptedException e) {
      throw Failures.cancelled(e);
    }
    if (frame == null) {
      throw lost("it did not answer a file request within " + Text.duration(limits.timeout));
    }
    if (frame.header.has("error")) {
      throw refusal(frame, path);
    }
    return frame;
  }

  private static SandboxException refusal(Frame reply, String path) {
    String quoted = Text.quote(path);
    String message = Text.line(reply.header.path("message").asText(), 200);
    String cannotUse = "Cannot use " + quoted + ": " + message;
    return switch (reply.header.path("error").asText()) {
      case "ENOENT" -> Failures.noSuchFile(quoted);
      case "ENOSPC", "EDQUOT" ->
          new SandboxException(
              Reason.DISK_FULL,
              "Disk full: the workspace has no room for %s. Delete files, or raise fileBytes"
                  .formatted(path));
      case "EXDEV", "ELOOP", "ENOTDIR", "EISDIR", "ENAMETOOLONG", "ENXIO", "EEXIST" ->
          new SandboxException(Reason.INVALID_PATH, cannotUse);
      case "E2BIG" ->
          new SandboxException(Reason.TOO_LARGE, "Cannot list " + quoted + ": " + message);
      case "ENOSYS" -> new SandboxException(Reason.UNSUPPORTED, message);
      case "EACCES" -> new SandboxException(Reason.IO, cannotUse, new AccessDeniedException(null));
      default -> new SandboxException(Reason.IO, cannotUse);
    };
  }

  /** Ends the environment for a breach of the protocol, and returns what to throw. */
  SandboxException broken(String fault) {
    return lost("it broke the protocol: " + fault);
  }

  private SandboxException lost(String cause) {
    ended.complete(cause);
    return Failures.lost(ended.join());
  }
}
