package dev.langchain4j.sandbox.samples.web;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.Artifact;
import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.SandboxException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Serves one request for a conversation's workspace files or its artifacts. */
record FileRoutes(Conversation conversation, Exchange exchange) {
  static final int MAX_UPLOAD_BYTES = 20 << 20;

  /** The first files whose paths hold the filter's text, and how many there are of those. */
  void list() throws IOException {
    String filter = exchange.parameter("filter").toLowerCase(Locale.ROOT);
    List<FileInfo> matches =
        conversation.sandbox.files().list().stream()
            .filter(file -> !file.isFolder())
            .filter(file -> file.path().toLowerCase(Locale.ROOT).contains(filter))
            .toList();
    ObjectNode json = JsonNodeFactory.instance.objectNode().put("total", matches.size());
    ArrayNode files = json.putArray("files");
    matches.stream()
        .limit(exchange.number("limit"))
        .forEach(file -> files.addObject().put("path", file.path()).put("size", file.size()));
    exchange.send(json);
  }

  /**
   * The library refuses a path that leads out of the workspace, and tells the model of the file.
   */
  void upload() throws IOException {
    String path = exchange.parameter("path");
    InputStream body = exchange.body(MAX_UPLOAD_BYTES);
    try {
      conversation.sandbox.files().write(path, body);
    } finally {
      // A browser that is cut off while it sends shows no reason for the refusal.
      body.transferTo(OutputStream.nullOutputStream());
    }
    conversation.timeline.add(Timeline.event("upload").put("text", "Uploaded " + path));
  }

  /** With a store, this needs no live sandbox. */
  void download() throws IOException {
    String path = exchange.parameter("path");
    FileInfo file =
        find(path)
            .orElseThrow(
                () ->
                    new HttpError(
                        404,
                        path
                            + " is gone. Code deleted it, or its sandbox ended without saving it."));
    String name = path.substring(path.lastIndexOf('/') + 1);
    conversation
        .sandbox
        .files()
        .read(path, exchange.attachment(name, Exchange.ANY_FILE, file.size()));
  }

  private Optional<FileInfo> find(String path) {
    try {
      return conversation.sandbox.files().list(path).stream()
          .filter(found -> found.path().equals(path) && !found.isFolder())
          .findFirst();
    } catch (SandboxException e) {
      if (e.reason() != SandboxException.Reason.NOT_FOUND) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** A file or chart as it was when an answer linked to it. */
  void artifact() throws IOException {
    Artifact artifact =
        conversation
            .sandbox
            .artifacts()
            .find(exchange.parameter("id"))
            .orElseThrow(
                () -> new HttpError(404, "That file is no longer kept. Ask for it again."));
    String type = ArtifactLinks.isPicture(artifact) ? artifact.mediaType() : Exchange.ANY_FILE;
    try (InputStream content = artifact.open()) {
      content.transferTo(exchange.attachment(artifact.name(), type, artifact.size()));
    }
  }
}
