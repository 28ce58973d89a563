package dev.langchain4j.sandbox.agentcore;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.FileSummary;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A session's files. The service's own file tools carry the bytes, and the supervisor puts them in
 * place: those tools have a bound of 100 MB, and promise nothing about links or partial writes.
 */
final class SessionWorkspace implements Workspace {
  private static final int MAX_ENTRIES = 100_000;
  private static final int MAX_LISTING_BYTES = 16 << 20;

  private final Session session;

  private interface Chunks {
    void accept(byte[] chunk) throws IOException;
  }

  SessionWorkspace(Session session) {
    this.session = session;
  }

  @Override
  public long write(String path, InputStream content) throws IOException {
    try (FileRequest request = new FileRequest(session, "write", path)) {
      long size = 0;
      int unsent = 0;
      for (byte[] chunk = content.readNBytes(FileRequest.CHUNK_BYTES);
          chunk.length > 0;
          chunk = content.readNBytes(FileRequest.CHUNK_BYTES)) {
        request.queue("data", chunk);
        size += chunk.length;
        if (++unsent == FileRequest.CHUNKS_IN_BATCH) {
          request.flush();
          unsent = 0;
        }
      }
      request.queue("end");
      // At most one credit for each chunk comes before the reply.
      for (long frames = size / FileRequest.CHUNK_BYTES + 2; frames > 0; frames--) {
        if (request.next().type().equals("reply")) {
          return size;
        }
      }
      throw session.broken("a write was never answered");
    }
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
        listing -> {
          for (JsonNode entry : listing) {
            String name = entry.path(0).asText();
            long size = entry.path(1).asLong();
            if (!WorkspacePaths.isNormal(name) || entries.size() == MAX_ENTRIES) {
              throw session.broken("a listing leads out of the workspace, or is over its bound");
            }
            entries.add(size < 0 ? FileInfo.folder(name) : FileInfo.file(name, size));
          }
        });
    return entries;
  }

  @Override
  public void delete(String path) {
    ask("delete", path, 0, nothing -> {});
  }

  @Override
  public void createFolder(String path) {
    ask("mkdir", path, 0, nothing -> {});
  }

  @Override
  public Optional<String> summarize(String path) {
    return FileSummary.of(askOne("summarize", path));
  }

  /** Sets the session's Python version and packages. */
  Capabilities.Builder describe(Capabilities.Builder capabilities) {
    JsonNode inventory = askOne("describe", WorkspacePaths.ROOT);
    return capabilities
        .pythonVersion(Text.line(inventory.path("python").asText("3"), 10))
        .packages(
            Json.strings(inventory.path("packages"), 60).stream()
                .map(name -> Text.line(name, 60))
                .toList());
  }

  private JsonNode askOne(String type, String path) {
    List<JsonNode> answers = new ArrayList<>();
    ask(type, path, FileRequest.CHUNK_BYTES, answers::add);
    return answers.isEmpty() ? Json.object() : answers.get(0);
  }

  private void ask(String type, String path, long mostBytes, Consumer<JsonNode> answers) {
    try {
      fetch(type, path, mostBytes, chunk -> answers.accept(Json.MAPPER.readTree(chunk)));
    } catch (IOException e) {
      throw session.broken("an answer is not JSON");
    }
  }

  private void fetch(String type, String path, long mostBytes, Chunks chunks) throws IOException {
    try (FileRequest request = new FileRequest(session, type, path)) {
      request.widenWindow();
      long size = 0;
      for (Message chunk = request.next(); !chunk.type().equals("reply"); chunk = request.next()) {
        if (chunk.body.length == 0) {
          throw session.broken("it sent an empty chunk");
        }
        size += chunk.body.length;
        if (size > mostBytes) {
          throw new SandboxException(
              Reason.TOO_LARGE,
              "The answer about " + Text.quote(path) + " is over " + Text.size(mostBytes));
        }
        request.queue("credit");
        chunks.accept(chunk.body);
      }
    }
  }
}
