package dev.langchain4j.sandbox.internal.javatools;

import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.agent.tool.ToolSpecifications;
import dev.langchain4j.model.chat.request.json.JsonObjectSchema;
import dev.langchain4j.model.chat.request.json.JsonSchemaElement;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.service.tool.DefaultToolExecutor;
import dev.langchain4j.service.tool.ToolExecutor;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * One of the application's tools, as Python sees it.
 *
 * @param returns its method's return type, or {@code Object} for a provider's tool
 */
public record JavaTool(ToolSpecification specification, ToolExecutor executor, Class<?> returns) {
  private static final Pattern NOT_IN_A_NAME = Pattern.compile("\\W");
  private static final JsonObjectSchema NO_PARAMETERS = JsonObjectSchema.builder().build();

  /** An object's {@code @Tool} methods. Of two with one name, the nearer class's is kept. */
  public static List<JavaTool> of(Object object) {
    ToolMethods methods = new ToolMethods(Checks.notNull(object, "a Java tool"));
    Map<String, JavaTool> tools = new LinkedHashMap<>();
    for (List<Method> group : methods.annotated()) {
      Map<String, JavaTool> declared = new LinkedHashMap<>();
      group.forEach(method -> of(object, method, methods.callable(method)).addTo(declared));
      declared.forEach(tools::putIfAbsent);
    }
    if (tools.isEmpty()) {
      throw new IllegalArgumentException(object.getClass().getName() + " has no @Tool method");
    }
    return List.copyOf(tools.values());
  }

  private static JavaTool of(Object object, Method method, Method callable) {
    return new JavaTool(
        ToolSpecifications.toolSpecificationFrom(method),
        DefaultToolExecutor.builder()
            .object(object)
            .originalMethod(method)
            .methodToInvoke(callable)
            .wrapToolArgumentsExceptions(true)
            .propagateToolExecutionExceptions(true)
            .build(),
        method.getReturnType());
  }

  void addTo(Map<String, JavaTool> tools) {
    if (tools.putIfAbsent(name(), this) != null) {
      throw new IllegalArgumentException("Two Java tools are named " + name() + ". Rename one");
    }
  }

  /** A provider's names may have dashes, which Python's cannot. */
  String name() {
    return NOT_IN_A_NAME.matcher(specification.name()).replaceAll("_");
  }

  JsonObjectSchema parameters() {
    return Objects.requireNonNullElse(specification.parameters(), NO_PARAMETERS);
  }

  String signature() {
    StringJoiner signature = new StringJoiner(", ", name() + "(", ")");
    for (Map.Entry<String, JsonSchemaElement> parameter : parameters().properties().entrySet()) {
      String name = parameter.getKey();
      String optional = parameters().required().contains(name) ? "" : " = None";
      signature.add(name + ": " + ArgumentCheck.typeOf(parameter.getValue(), 0) + optional);
    }
    return signature.toString();
  }

  /** Its signature, its description and those of its parameters. */
  String documentation() {
    StringJoiner text = new StringJoiner("\n  ").add("tools." + signature());
    if (specification.description() != null && !specification.description().isBlank()) {
      text.add(specification.description());
    }
    for (Map.Entry<String, JsonSchemaElement> parameter : parameters().properties().entrySet()) {
      String description = parameter.getValue().description();
      if (description != null && !description.isBlank()) {
        text.add(parameter.getKey() + ": " + description);
      }
    }
    return text.toString();
  }
}
