package dev.langchain4j.sandbox.internal.journal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.CellInfo;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.FileChange;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.internal.JournalFormat;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.MimeBundle;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.UsageJson;
import dev.langchain4j.sandbox.internal.kernel.ChangedFile;
import dev.langchain4j.sandbox.internal.kernel.ExecutionRecord;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An execution's stored form, which docs/stored-formats.md describes. */
public final class ExecutionJson {
  /** Of one cell's text, so that a flood of output does not crowd out the rest of a journal. */
  private static final int MAX_TEXT = 256 << 10;

  private ExecutionJson() {}

  static ObjectNode write(CellInfo cell) {
    ObjectNode json =
        Json.object()
            .put("id", cell.id())
            .put("language", cell.language().name())
            .put("code", cell.code());
    cell.invocationId().ifPresent(id -> json.put("invocationId", id.toString()));
    return json;
  }

  public static ObjectNode write(Execution execution) {
    ObjectNode json =
        write((CellInfo) execution)
            .put("status", execution.status().name())
            .put("startedAt", execution.startedAt().toString())
            .put("nanos", execution.duration().toNanos())
            .put("stateLost", execution.stateLost());
    if (!execution.executedCode().equals(execution.code())) {
      json.put("executedCode", execution.executedCode());
    }
    UsageJson.write(execution.usage(), json);
    execution.exitCode().ifPresent(code -> json.put("exitCode", code));
    execution
        .error()
        .ifPresent(
            error ->
                json.putObject("error")
                    .put("type", error.type())
                    .put("message", error.message())
                    .put("traceback", error.traceback()));
    ArrayNode outputs = json.putArray("outputs");
    for (Output output : shortened(execution.outputs())) {
      ObjectNode item =
          outputs.addObject().put("kind", output.kind().name()).put("text", output.text());
      output.label().ifPresent(label -> item.put("label", label));
      for (String type : output.mimeTypes()) {
        item.withObjectProperty("data").put(type, output.data(type).orElseThrow());
      }
    }
    ArrayNode files = json.putArray("changedFiles");
    for (FileChange file : execution.changedFiles()) {
      files
          .addObject()
          .put("kind", file.kind().name())
          .put("path", file.path())
          .put("size", file.size());
    }
    execution.notes().forEach(json.putArray("notes")::add);
    return json;
  }

  /** All displays, and the first and last of the text. */
  static List<Output> shortened(List<Output> outputs) {
    long total = outputs.stream().filter(ExecutionJson::isStream).mapToLong(Output::size).sum();
    if (total <= MAX_TEXT) {
      return outputs;
    }
    List<Output> kept = new ArrayList<>();
    long position = 0;
    for (Output output : outputs) {
      if (!isStream(output)) {
        kept.add(output);
        continue;
      }
      long end = position + output.size();
      if (position < MAX_TEXT / 2) {
        kept.add(
            Output.of(output.kind(), Text.head(output.text(), (int) (MAX_TEXT / 2 - position))));
        if (end >= MAX_TEXT / 2) {
          kept.add(
              Output.of(
                  Output.Kind.CUT, NoteKind.OUTPUT_NOT_JOURNALLED.with(total - MAX_TEXT).text()));
        }
      }
      if (end > total - MAX_TEXT / 2) {
        kept.add(
            Output.of(output.kind(), Text.tail(output.text(), (int) (end - total + MAX_TEXT / 2))));
      }
      position = end;
    }
    return kept;
  }

  private static boolean isStream(Output output) {
    return output.kind() == Output.Kind.STDOUT || output.kind() == Output.Kind.STDERR;
  }

  /** Reads an execution. A cell that only began is read as lost. */
  public static Execution read(
      JsonNode json,
      Instant at,
      @Nullable ChatMemoryId conversation,
      Function<String, byte[]> files,
      ChartScripts scripts)
      throws IOException {
    String code = json.path("code").asText();
    List<Output> outputs = new ArrayList<>();
    for (JsonNode item : json.path("outputs")) {
      outputs.addAll(readOutput(item, scripts));
    }
    if (json.path(JournalFormat.OUTPUTS_CUT).asBoolean()) {
      outputs.add(cut(NoteKind.OUTPUTS_DROPPED));
    }
    List<FileChange> changes = new ArrayList<>();
    for (JsonNode item : json.path("changedFiles")) {
      String path = item.path("path").asText();
      changes.add(
          new ChangedFile(
              FileChange.Kind.valueOf(item.path("kind").asText()),
              path,
              item.path("size").asLong(),
              () -> files.apply(path)));
    }
    boolean ended = json.has("status");
    return new ExecutionRecord(
        json.path("id").asText(),
        Language.valueOf(json.path("language").asText()),
        code,
        Optional.ofNullable(conversation),
        Optional.ofNullable(json.path("invocationId").textValue()).map(UUID::fromString),
        Optional.empty(),
        Map.of(),
        ended ? Execution.Status.valueOf(json.path("status").asText()) : Execution.Status.LOST,
        json.path("executedCode").asText(code),
        List.copyOf(outputs),
        Optional.ofNullable(json.get("error"))
            .map(
                error ->
                    ExecutionError.of(
                        error.path("type").asText(),
                        error.path("message").asText(),
                        error.path("traceback").asText())),
        json.has("exitCode") ? OptionalInt.of(json.path("exitCode").asInt()) : OptionalInt.empty(),
        List.copyOf(changes),
        ended
            ? Json.strings(json.path("notes"), 100)
            : List.of(NoteKind.CELL_UNFINISHED.with().text()),
        json.path("stateLost").asBoolean(),
        ended ? Instant.parse(json.path("startedAt").asText()) : at,
        Duration.ofNanos(json.path("nanos").asLong()),
        UsageJson.read(json));
  }

  /** The output, followed by a mark if its script is gone. */
  private static List<Output> readOutput(JsonNode item, ChartScripts scripts) throws IOException {
    Map<String, byte[]> parts = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> part : item.path("data").properties()) {
      parts.put(part.getKey(), part.getValue().binaryValue());
    }
    MimeBundle bundle = MimeBundle.copyOf(parts);
    JsonNode reference = item.path(ChartScripts.REFERENCE);
    byte[] html = parts.get(PlotlyPage.MIME_TYPE);
    boolean scriptGone = false;
    if (reference.isObject() && html != null) {
      PlotlyPage page =
          new PlotlyPage(
              html, reference.path("offset").asInt(), reference.path("version").asText());
      Optional<byte[]> script = scripts.resolve(reference.path("sha256").asText());
      bundle = bundle.with(PlotlyPage.MIME_TYPE, script.map(page::with).orElseGet(page::withLink));
      scriptGone = script.isEmpty();
    }
    Output output =
        Output.of(
            Output.Kind.valueOf(item.path("kind").asText()),
            item.path("text").asText(),
            bundle,
            item.path("label").textValue());
    return scriptGone ? List.of(output, cut(NoteKind.SCRIPT_DROPPED)) : List.of(output);
  }

  private static Output cut(NoteKind reason) {
    return Output.of(Output.Kind.CUT, reason.with().text());
  }
}
