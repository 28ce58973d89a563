package dev.langchain4j.sandbox.internal.adapter;

import static java.util.Objects.requireNonNull;

import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.model.chat.request.json.JsonObjectSchema;
import dev.langchain4j.sandbox.internal.javatools.JavaTool;
import dev.langchain4j.sandbox.internal.text.ToolDescription;
import dev.langchain4j.sandbox.internal.tool.Caller;
import dev.langchain4j.sandbox.internal.tool.ToolDefinition;
import dev.langchain4j.sandbox.internal.tool.ToolTable;
import dev.langchain4j.service.tool.ToolExecutor;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderRequest;
import dev.langchain4j.service.tool.ToolProviderResult;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Offers the table's tools, described for each call. They run through their {@code @Tool} methods,
 * because only LangChain4j's own executor works in every kind of AI Service.
 */
final class InterpreterToolProvider implements ToolProvider {
  private final Map<String, JavaTool> methods;
  private final ToolTable tools;
  private final CallerResolver callers;
  private final boolean startWithRequest;

  InterpreterToolProvider(
      Object methods, ToolTable tools, CallerResolver callers, boolean startWithRequest) {
    this.startWithRequest = startWithRequest;
    this.methods =
        JavaTool.of(methods).stream()
            .collect(Collectors.toMap(tool -> tool.specification().name(), tool -> tool));
    this.tools = tools;
    this.callers = callers;
  }

  @Override
  public ToolProviderResult provideTools(ToolProviderRequest request) {
    callers.beginTrace(request.invocationContext()); // For a service that lacks the listeners.
    Caller caller = callers.callerOf(request.invocationContext());
    ToolProviderResult.Builder result = ToolProviderResult.builder();
    specificationsFor(caller)
        .forEach(tool -> result.add(tool, executorOf(tool.name()).orElseThrow()));
    if (startWithRequest) {
      caller.sandbox().startEarly();
    }
    return result.build();
  }

  List<ToolSpecification> specificationsFor(Caller caller) {
    return tools.offered().stream().map(tool -> specificationOf(tool, caller)).toList();
  }

  List<String> offeredNames() {
    return tools.offered().stream().map(ToolDefinition::name).toList();
  }

  /** A tool that is not offered has one too, which says that it is off. */
  Optional<ToolExecutor> executorOf(String tool) {
    return Optional.ofNullable(methods.get(tool)).map(JavaTool::executor);
  }

  private ToolSpecification specificationOf(ToolDefinition tool, Caller caller) {
    JavaTool method = requireNonNull(methods.get(tool.name()));
    ToolDescription description = tools.describe(tool.name(), caller);
    ToolSpecification.Builder specification =
        method.specification().toBuilder().description(description.text());
    if (!tool.parameters().isEmpty()) {
      specification.parameters(schemaOf(tool.parameters(), description.overflow()));
    }
    return specification.build();
  }

  /** What did not fit in the tool's description follows that of its required parameter. */
  private static JsonObjectSchema schemaOf(
      List<ToolDefinition.Parameter> parameters, String overflow) {
    JsonObjectSchema.Builder schema = JsonObjectSchema.builder();
    List<String> required = new ArrayList<>();
    for (ToolDefinition.Parameter parameter : parameters) {
      String text =
          parameter.description()
              + (parameter.required() && !overflow.isEmpty() ? ". " + overflow : "");
      if (parameter.type() == Boolean.class) {
        schema.addBooleanProperty(parameter.name(), text);
      } else {
        schema.addStringProperty(parameter.name(), text);
      }
      if (parameter.required()) {
        required.add(parameter.name());
      }
    }
    return schema.required(required).build();
  }
}
