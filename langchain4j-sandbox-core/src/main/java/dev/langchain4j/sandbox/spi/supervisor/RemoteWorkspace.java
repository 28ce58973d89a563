package dev.langchain4j.sandbox.spi.supervisor;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.FileSummary;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/** A workspace reached over the channel. The caller's thread does all the copying. */
final class RemoteWorkspace implements Workspace {
  private static final Duration STALL = Duration.ofSeconds(20);
  private static final int MAX_TRANSFERS = 8;
  private static final int MAX_ENTRIES = 100_000;
  private static final int MAX_LISTING_BYTES = 16 << 20;

  private final Outbox outbox;
  private final CompletableFuture<String> ended;
  private final Map<String, Transfer> transfers = new ConcurrentHashMap<>();
  private final Semaphore free = new Semaphore(MAX_TRANSFERS, true);
  private final AtomicLong ids = new AtomicLong();

  private interface Exchange<T> {
    T run(Transfer transfer) throws IOException, InterruptedException;
  }

  private interface Chunks {
    void accept(byte[] chunk) throws IOException;
  }

  RemoteWorkspace(Outbox outbox, CompletableFuture<String> ended) {
    this.outbox = outbox;
    this.ended = ended;
  }

  void deliver(Frame frame) throws ProtocolException {
    Transfer transfer = transfers.get(frame.id());
    if (transfer != null) {
      transfer.deliver(frame);
    }
  }

  void channelEnded() {
    transfers.values().forEach(Transfer::channelEnded);
  }

  @Override
  public long write(String path, InputStream content) throws IOException {
    return exchange(
        "write",
        path,
        transfer -> {
          long size = 0;
          int credits = Transfer.WINDOW;
          for (byte[] chunk = nextChunk(content); chunk.length > 0; chunk = nextChunk(content)) {
            if (credits == 0) {
              next(transfer, path);
            } else {
              credits--;
            }
            outbox.sendBulk(Frame.encode(Frame.header("data", transfer.id), chunk));
            size += chunk.length;
          }
          outbox.sendBulk(Frame.encode(Frame.header("end", transfer.id)));
          for (int owed = Transfer.WINDOW - credits; owed >= 0; owed--) {
            if (next(transfer, path).type().equals("reply")) {
              return size;
            }
          }
          throw broken("a write was never answered");
        });
  }

  private static byte[] nextChunk(InputStream content) throws IOException {
    byte[] chunk = new byte[Transfer.CHUNK_BYTES];
    int count = content.readNBytes(chunk, 0, chunk.length);
    return count == chunk.length ? chunk : Arrays.copyOf(chunk, count);
  }

  @Override
  public void read(String path, OutputStream target) throws IOException {
    fetch("read", path, Long.MAX_VALUE, target::write);
  }

  @Override
  public List<FileInfo> list(String path) {
    List<FileInfo> entries = new ArrayList<>();
    ask(
        "list",
        path,
        MAX_LISTING_BYTES,
        chunk -> {
          for (JsonNode entry : Json.MAPPER.readTree(chunk)) {
            String name = reported(entry.path(0));
            long size = entry.path(1).asLong();
            entries.add(size < 0 ? FileInfo.folder(name) : FileInfo.file(name, size));
          }
          if (entries.size() > MAX_ENTRIES) {
            throw new ProtocolException("a listing is over its bound");
          }
        });
    return entries;
  }

  @Override
  public Map<String, String> versions() {
    Map<String, String> versions = new HashMap<>();
    ask(
        "versions",
        WorkspacePaths.ROOT,
        MAX_LISTING_BYTES,
        chunk -> {
          for (JsonNode entry : Json.MAPPER.readTree(chunk)) {
            versions.put(reported(entry.path(0)), entry.path(1).asText());
          }
          if (versions.size() > MAX_ENTRIES) {
            throw new ProtocolException("a listing is over its bound");
          }
        });
    return versions;
  }

  @Override
  public void delete(String path) {
    ask("delete", path, 0, chunk -> {});
  }

  @Override
  public void createFolder(String path) {
    ask("mkdir", path, 0, chunk -> {});
  }

  @Override
  public Optional<String> summarize(String path) {
    return FileSummary.of(askJson("summarize", path));
  }

  JsonNode askJson(String type, String path) {
    ArrayNode answer = Json.MAPPER.createArrayNode();
    ask(type, path, Transfer.CHUNK_BYTES, chunk -> answer.add(Json.MAPPER.readTree(chunk)));
    return answer.path(0);
  }

  /** A path that the guest named. */
  static String reported(JsonNode path) throws ProtocolException {
    if (!WorkspacePaths.isNormal(path.asText())) {
      throw new ProtocolException("it named a path outside the workspace");
    }
    return path.asText();
  }

  private void ask(String type, String path, long most, Chunks chunks) {
    try {
      fetch(type, path, most, chunks);
    } catch (IOException e) {
      throw broken(
          e instanceof ProtocolException
              ? String.valueOf(e.getMessage())
              : "an answer is not JSON");
    }
  }

  private void fetch(String type, String path, long most, Chunks chunks) throws IOException {
    exchange(
        type,
        path,
        transfer -> {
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
            outbox.send(Frame.encode(Frame.header("credit", transfer.id)));
            chunks.accept(frame.body);
          }
          return size;
        });
  }

  private long exchange(String type, String path, Exchange<Long> exchange) throws IOException {
    try {
      if (!free.tryAcquire(60, SECONDS)) {
        throw new SandboxException(
            Reason.BUSY, "This sandbox had " + MAX_TRANSFERS + " other file transfers for 60 s");
      }
      Transfer transfer = new Transfer(Long.toString(ids.incrementAndGet()));
      boolean finished = false;
      try {
        transfers.put(transfer.id, transfer);
        if (ended.isDone()) {
          transfer.channelEnded();
        }
        outbox.send(Frame.encode(Frame.header(type, transfer.id).put("path", path)));
        long size = exchange.run(transfer);
        finished = true;
        return size;
      } finally {
        transfers.remove(transfer.id);
        if (!finished) {
          outbox.send(Frame.encode(Frame.header("cancel", transfer.id)));
        }
        free.release();
      }
    } catch (InterruptedException e) {
      throw Failures.cancelled(e);
    }
  }

  private Frame next(Transfer transfer, String path) throws InterruptedException {
    Frame frame = transfer.next(STALL);
    if (frame == null) {
      throw lost("it did not answer a file request within " + Text.duration(STALL));
    }
    if (frame.header.has("error")) {
      throw refusal(
          frame.header.path("error").asText(),
          Text.line(frame.header.path("message").asText(), 200),
          Text.quote(path));
    }
    return frame;
  }

  private static SandboxException refusal(String code, String message, String path) {
    return switch (code) {
      case "ENOENT" -> Failures.noSuchFile(path);
      case "ENOSPC", "EDQUOT" ->
          new SandboxException(
              Reason.DISK_FULL,
              "Disk full: the workspace has no room for "
                  + path
                  + ". Delete files, or raise fileBytes");
      case "EXDEV", "ELOOP", "ENOTDIR", "EISDIR", "ENAMETOOLONG", "ENXIO", "EEXIST" ->
          new SandboxException(Reason.INVALID_PATH, "Cannot use " + path + ": " + message);
      case "E2BIG" ->
          new SandboxException(Reason.TOO_LARGE, "Cannot list " + path + ": " + message);
      default -> new SandboxException(Reason.IO, "Cannot use " + path + ": " + message);
    };
  }

  private SandboxException broken(String fault) {
    return lost("it broke the protocol: " + fault);
  }

  private SandboxException lost(String cause) {
    ended.complete(cause);
    return Failures.lost(ended.getNow(cause));
  }
}
