package dev.langchain4j.sandbox.internal.adapter;

import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.exception.ToolArgumentsException;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.model.chat.request.json.JsonObjectSchema;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.approval.Answer;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.internal.tool.Caller;
import dev.langchain4j.sandbox.internal.tool.ToolResult;
import dev.langchain4j.service.tool.ToolExecutor;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Serves callers that are not AI Services. Their calls go through the same executors as an AI
 * Service's, so that arguments are read by the same rules.
 */
public final class DirectCalls {
  private final InterpreterToolProvider tools;
  private final CallerResolver callers;
  private final Function<ToolResult, CodeResult> results;

  DirectCalls(
      InterpreterToolProvider tools,
      CallerResolver callers,
      Function<ToolResult, CodeResult> results) {
    this.tools = tools;
    this.callers = callers;
    this.results = results;
  }

  public CodeResult call(ChatMemoryId conversation, String tool, @Nullable String arguments) {
    InvocationContext context = contextOf(Checks.notNull(conversation, "conversation").value());
    Optional<ToolExecutor> executor = tools.executorOf(Checks.notNull(tool, "tool"));
    if (executor.isEmpty()) {
      return saying(NoteKind.WRONG_TOOL_NAME.with(tool, tools.offeredNames()));
    }
    ToolExecutionRequest request =
        ToolExecutionRequest.builder().name(tool).arguments(arguments).build();
    try {
      return (CodeResult) executor.get().executeWithContext(request, context).result();
    } catch (ToolArgumentsException e) {
      Throwable fault = Objects.requireNonNullElse(e.getCause(), e);
      return saying(NoteKind.BAD_ARGUMENTS.with(String.valueOf(fault.getMessage())));
    } finally {
      callers.endIfRun(context);
    }
  }

  public List<ToolSpecification> specifications() {
    return specificationsFor(callers.anyCaller(contextOf("default")));
  }

  public List<ToolSpecification> specifications(ChatMemoryId conversation) {
    Object memoryId = Checks.notNull(conversation, "conversation").value();
    return specificationsFor(callers.callerOf(contextOf(memoryId)));
  }

  /** MCP and Spring AI require a schema even of a tool that has no parameters. */
  private List<ToolSpecification> specificationsFor(Caller caller) {
    return tools.specificationsFor(caller).stream()
        .map(
            tool ->
                tool.parameters() != null
                    ? tool
                    : tool.toBuilder().parameters(JsonObjectSchema.builder().build()).build())
        .toList();
  }

  private CodeResult saying(Note note) {
    return results.apply(new ToolResult(Answer.saying(note), note.text(), List.of()));
  }

  /** What the application's metadata function and Java tools see of the call. */
  private static InvocationContext contextOf(Object memoryId) {
    return InvocationContext.builder()
        .invocationId(UUID.randomUUID())
        .interfaceName(CodeInterpreter.class.getName())
        .methodName("call")
        .methodArguments(List.of())
        .chatMemoryId(memoryId)
        .invocationParameters(new InvocationParameters())
        .timestamp(Instant.now())
        .build();
  }
}
