package dev.langchain4j.sandbox.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.Variable;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.kernel.MarkdownFence;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The checks and conversions of a {@link Sandbox}, whichever way it reaches its kernel. */
abstract class AbstractSandbox implements Sandbox {
  private record KernelVariable(String name, String type, List<Long> shape) implements Variable {}

  abstract Capabilities capabilities();

  abstract SandboxSpec spec();

  /** Runs a task about variables. Empty if there is no sandbox that could have any. */
  abstract Optional<Outcome> query(Task.Kind kind, String name, String json);

  /** Refuses a cell that cannot run, before anything is started. Returns it without its fence. */
  public Cell check(Cell cell) {
    int most = spec().codeBytes();
    if (isOver(Checks.notNull(cell, "cell").code(), most)) {
      throw new SandboxException(
          Reason.TOO_LARGE, NoteKind.CODE_TOO_LARGE.with((long) most).text());
    }
    Cell bare = MarkdownFence.strip(cell);
    if (!capabilities().languages().contains(bare.language())) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "This sandbox cannot run "
              + Text.lowerCase(bare.language())
              + ": it has no program for that");
    }
    return bare;
  }

  private static boolean isOver(String text, int bytes) {
    return text.length() > bytes || text.getBytes(UTF_8).length > bytes;
  }

  @Override
  public void setVariable(String name, @Nullable Object value) {
    try {
      setVariableJson(name, Json.VALUES.writeValueAsString(value));
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(
          "The value for " + name + " cannot be written as JSON: " + e.getOriginalMessage(), e);
    }
  }

  @Override
  public void setVariableJson(String name, String json) {
    checkName(name);
    int most = spec().outputBytes();
    if (isOver(Checks.notBlank(json, "json"), most)) {
      throw new SandboxException(
          Reason.TOO_LARGE,
          "The JSON for " + name + " is over " + Text.size(most) + ". Write it to a file instead");
    }
    move(Task.Kind.SET_VARIABLE, name, json);
  }

  @Override
  public <T> @Nullable T getVariable(String name, Class<T> type) {
    try {
      return Json.VALUES.readValue(getVariableJson(name), type);
    } catch (JsonProcessingException e) {
      throw new SandboxException(
          Reason.CELL_FAILED,
          "The variable " + Text.quote(name) + " cannot be read as a " + type.getName(),
          e);
    }
  }

  @Override
  public String getVariableJson(String name) {
    checkName(name);
    return move(Task.Kind.GET_VARIABLE, name, "").orElseThrow(() -> noSuchVariable(name));
  }

  @Override
  public List<Variable> variables() {
    String json = move(Task.Kind.LIST_VARIABLES, "", "").orElse("[]");
    List<Variable> variables = new ArrayList<>();
    try {
      for (JsonNode item : Json.MAPPER.readTree(Text.head(json, 1 << 20))) {
        List<Long> shape = new ArrayList<>();
        item.path("shape").forEach(size -> shape.add(size.asLong()));
        variables.add(
            new KernelVariable(
                item.path("name").asText(), item.path("type").asText(), List.copyOf(shape)));
      }
    } catch (JsonProcessingException e) {
      throw new SandboxException(
          Reason.CELL_FAILED, "The kernel's list of variables is not JSON within 1 MB", e);
    }
    return List.copyOf(variables.subList(0, Math.min(1000, variables.size())));
  }

  private Optional<String> move(Task.Kind kind, String name, String json) {
    Outcome outcome = query(kind, name, json).orElse(null);
    if (outcome == null || outcome.status() == Execution.Status.OK) {
      return Optional.ofNullable(outcome).map(done -> done.json().orElse("null"));
    }
    if (outcome.error().filter(error -> error.type().equals("NameError")).isPresent()) {
      throw noSuchVariable(name);
    }
    throw new SandboxException(
        Reason.CELL_FAILED,
        "Could not move the variable "
            + Text.quote(name)
            + ": "
            + outcome.error().map(ExecutionError::toString).orElse(outcome.status().name()));
  }

  private static void checkName(String name) {
    Checks.between(Checks.notBlank(name, "name").length(), 1, 200, "the length of name");
  }

  private static SandboxException noSuchVariable(String name) {
    return new SandboxException(
        Reason.NOT_FOUND, "There is no Python variable " + Text.quote(name));
  }
}
