package dev.langchain4j.sandbox.internal.tool;

import dev.langchain4j.sandbox.internal.approval.Answer;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One tool for the model.
 *
 * @param offered whether the model is told of it. One that is not still answers a call, with a note
 * @param handler takes the arguments by name; one that is missing is absent or null
 */
public record ToolDefinition(
    String name,
    BooleanSupplier offered,
    List<Parameter> parameters,
    BiFunction<Map<String, @Nullable Object>, Caller, Answer> handler) {

  /** A parameter, whose type is {@code String} or {@code Boolean}. */
  public record Parameter(String name, Class<?> type, String description, boolean required) {}
}
