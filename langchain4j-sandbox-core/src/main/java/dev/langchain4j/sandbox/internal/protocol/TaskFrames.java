package dev.langchain4j.sandbox.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.FileChange;
import dev.langchain4j.sandbox.IdleCpuAction;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.UsageJson;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import java.net.ProtocolException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes a task as a frame, and reads the untrusted frames that answer it. */
final class TaskFrames {
  private static final Pattern MIME_TYPE = Pattern.compile("[a-z]{1,20}/[A-Za-z0-9.+-]{1,80}");
  private static final Pattern PACKAGE = Pattern.compile("[A-Za-z0-9@][\\w./-]{0,99}");
  private static final Set<String> LABELS = Set.of("chart", "image");
  private static final String PLAIN = "text/plain";
  private static final int MAX_PARTS = 16;
  private static final int MAX_CHANGES = 1000;

  private TaskFrames() {}

  static Frame request(Task task) {
    String type =
        switch (task.kind()) {
          case CELL -> "cell";
          case SET_VARIABLE -> "set";
          case GET_VARIABLE -> "get";
          case LIST_VARIABLES -> "variables";
          case SAVE_VARIABLES -> "save";
          case RESTORE_VARIABLES -> "restore";
        };
    ObjectNode header =
        Frame.header(type, task.id())
            .put("language", Text.lowerCase(task.language()))
            .put("name", task.name())
            .put("input", task.interactive())
            .put("timeoutMillis", task.timeout().toMillis());
    return new Frame(header, task.text().getBytes(UTF_8));
  }

  static boolean isRequest(Frame frame) {
    return frame.header.has("timeoutMillis");
  }

  /** The reply to a task that asked for a line. Null says that there is none. */
  static Frame answer(String id, @Nullable String line) {
    ObjectNode header = Frame.header("answer", id).put("eof", line == null);
    return line == null ? new Frame(header) : new Frame(header, line.getBytes(UTF_8));
  }

  static Output bundle(Frame frame) throws ProtocolException {
    Map<String, byte[]> parts = new LinkedHashMap<>();
    int offset = 0;
    for (JsonNode part : frame.header.path("parts")) {
      String type = part.path(0).asText();
      int length = part.path(1).asInt(-1);
      if (length < 0 || length > frame.body.length - offset) {
        throw new ProtocolException("a display's parts do not fit its body");
      }
      if (parts.size() < MAX_PARTS && (type.equals(PLAIN) || MIME_TYPE.matcher(type).matches())) {
        parts.put(type, Arrays.copyOfRange(frame.body, offset, offset + length));
      }
      offset += length;
    }
    byte[] plain = parts.remove(PLAIN);
    Output.Kind kind = frame.type().equals("value") ? Output.Kind.VALUE : Output.Kind.DISPLAY;
    String label = frame.header.path("label").asText();
    return LABELS.contains(label)
        ? Output.of(kind, Text.line(frame.header.path("summary").asText(), 300), parts, label)
        : Output.of(kind, plain == null ? "" : new String(plain, UTF_8), parts, null);
  }

  static Outcome outcome(Frame frame, Task.Kind kind) throws ProtocolException {
    JsonNode header = frame.header;
    Outcome.Builder outcome =
        Outcome.builder(constant(Execution.Status.class, header.path("status").asText()));
    JsonNode error = header.path("error");
    if (error.isObject()) {
      outcome.error(
          ExecutionError.of(
              Text.line(error.path("name").asText("Error"), 200),
              Text.shorten(error.path("message").asText(), 4000),
              Text.shorten(error.path("traceback").asText(), 8000)));
      if (PACKAGE.matcher(error.path("package").asText("")).matches()) {
        outcome.missingPackage(error.path("package").asText());
      }
    }
    if (header.path("exitCode").isInt()) {
      outcome.exitCode(header.path("exitCode").asInt());
    }
    if (kind != Task.Kind.CELL) {
      outcome.json(new String(frame.body, UTF_8));
    } else if (header.path("repaired").asBoolean()) {
      outcome.executedCode(new String(frame.body, UTF_8));
    }
    if (header.has("names")) {
      outcome.names(
          Json.strings(header.path("names"), 50).stream()
              .map(name -> Text.line(name, 60))
              .toList());
    }
    for (Map.Entry<String, JsonNode> lost : header.path("lost").properties()) {
      outcome.lostKernel(
          constant(Language.class, lost.getKey()), Text.line(lost.getValue().asText(), 200));
    }
    for (int i = 0; i < Math.min(MAX_CHANGES, header.path("changes").size()); i++) {
      JsonNode change = header.path("changes").path(i);
      outcome.change(
          constant(FileChange.Kind.class, change.path(0).asText()),
          SupervisedWorkspace.reported(change.path(1)),
          Math.max(0, change.path(2).asLong()));
    }
    idleCpuAction(frame).ifPresent(outcome::idleCpuAction);
    return outcome
        .usage(UsageJson.read(header))
        .unlistedChanges(header.path("unlistedChanges").asInt())
        .killedProcesses(header.path("killedProcesses").asInt())
        .build();
  }

  static Optional<IdleCpuAction> idleCpuAction(Frame frame) throws ProtocolException {
    String name = frame.header.path("idleCpu").textValue();
    return name == null ? Optional.empty() : Optional.of(constant(IdleCpuAction.class, name));
  }

  static <E extends Enum<E>> E constant(Class<E> type, String name) throws ProtocolException {
    try {
      return Enum.valueOf(type, name.toUpperCase(Locale.ROOT));
    } catch (IllegalArgumentException e) {
      throw new ProtocolException("a frame names an unknown " + type.getSimpleName());
    }
  }
}
