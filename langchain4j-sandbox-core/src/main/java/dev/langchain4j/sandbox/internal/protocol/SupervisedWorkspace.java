package dev.langchain4j.sandbox.internal.protocol;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.internal.text.FileSummary;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** A workspace that the supervisor serves. Its answers are untrusted. */
final class SupervisedWorkspace implements Workspace {
  private static final int MAX_ENTRIES = 100_000;
  private static final int MAX_LISTING_BYTES = 16 << 20;

  private final Transfers transfers;

  SupervisedWorkspace(Transfers transfers) {
    this.transfers = transfers;
  }

  @Override
  public long write(String path, InputStream content) throws IOException {
    return transfers.upload("write", path, content);
  }

  @Override
  public void read(String path, OutputStream target) throws IOException {
    transfers.download("read", path, Long.MAX_VALUE, target::write);
  }

  @Override
  public List<FileInfo> list(String path) {
    List<FileInfo> entries = new ArrayList<>();
    askListing(
        "list",
        path,
        (name, entry) -> {
          long size = entry.path(1).asLong();
          entries.add(size < 0 ? FileInfo.folder(name) : FileInfo.file(name, size));
        });
    return entries;
  }

  @Override
  public Map<String, String> versions() {
    Map<String, String> versions = new HashMap<>();
    askListing(
        "versions",
        WorkspacePaths.ROOT,
        (name, entry) ->
            versions.put(
                name, entry.has(2) ? FileBatches.UNREADABLE_FOLDER : entry.path(1).asText()));
    return versions;
  }

  FileBatches batches() {
    return new SupervisedBatches(transfers, new SingleFileBatches(this));
  }

  /** Asks for a listing, whose entries are arrays that begin with a path. */
  private void askListing(String type, String path, BiConsumer<String, JsonNode> entries) {
    AtomicInteger count = new AtomicInteger();
    ask(
        type,
        path,
        MAX_LISTING_BYTES,
        chunk -> {
          for (JsonNode entry : Json.MAPPER.readTree(chunk)) {
            if (count.incrementAndGet() > MAX_ENTRIES) {
              throw new ProtocolException("a listing is over its bound");
            }
            entries.accept(reported(entry.path(0)), entry);
          }
        });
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
    return FileSummary.of(path, askJson("summarize", path));
  }

  JsonNode askJson(String type, String path) {
    ArrayNode answer = Json.MAPPER.createArrayNode();
    ask(type, path, Transfers.CHUNK_BYTES, chunk -> answer.add(Json.MAPPER.readTree(chunk)));
    return answer.path(0);
  }

  /** A path that the guest named. */
  static String reported(JsonNode path) throws ProtocolException {
    if (!WorkspacePaths.isNormal(path.asText())) {
      throw new ProtocolException("it named a path outside the workspace");
    }
    return path.asText();
  }

  private void ask(String type, String path, long most, Transfers.Chunks chunks) {
    try {
      transfers.download(type, path, most, chunks);
    } catch (IOException e) {
      throw transfers.broken(
          e instanceof ProtocolException
              ? String.valueOf(e.getMessage())
              : "an answer is not JSON");
    }
  }

  /** Asks for the languages, the Python version, the packages and the programs, and sets them. */
  Capabilities.Builder describe(Capabilities.Builder capabilities) {
    JsonNode inventory = askJson("describe", WorkspacePaths.ROOT);
    List<String> languages = Json.strings(inventory.path("languages"), 10);
    return capabilities
        .pythonVersion(Text.line(inventory.path("python").asText("3"), 10))
        .languages(
            Arrays.stream(Language.values())
                .filter(language -> languages.contains(Text.lowerCase(language)))
                .collect(Collectors.toSet()))
        .programs(Set.copyOf(Json.strings(inventory.path("programs"), 60)))
        .packages(
            Json.strings(inventory.path("packages"), 200).stream()
                .map(name -> Text.line(name, 60))
                .toList());
  }
}
