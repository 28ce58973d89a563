package dev.langchain4j.sandbox.internal.adapter;

import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import java.util.List;

/** Lets a conversation go on after the model has called a tool that does not exist. */
final class WrongToolNames {
  private WrongToolNames() {}

  static ToolExecutionResultMessage answer(ToolExecutionRequest call, List<String> rightNames) {
    return ToolExecutionResultMessage.from(
        call, NoteKind.WRONG_TOOL_NAME.with(String.valueOf(call.name()), rightNames).text());
  }

  /** OpenAI's models write names such as {@code functions.python}, which its API then refuses. */
  static List<ChatMessage> madeAcceptable(ChatRequest request, ModelProvider provider) {
    if (provider != ModelProvider.OPEN_AI && provider != ModelProvider.AZURE_OPEN_AI) {
      return request.messages();
    }
    return request.messages().stream()
        .map(
            message ->
                message instanceof AiMessage reply && reply.hasToolExecutionRequests()
                    ? withAcceptableNames(reply, request)
                    : message)
        .toList();
  }

  private static AiMessage withAcceptableNames(AiMessage reply, ChatRequest request) {
    List<ToolExecutionRequest> calls =
        reply.toolExecutionRequests().stream()
            .map(call -> isOffered(call, request) ? call : withAcceptableName(call))
            .toList();
    return reply.toBuilder().toolExecutionRequests(calls).build();
  }

  private static boolean isOffered(ToolExecutionRequest call, ChatRequest request) {
    return request.toolSpecifications().stream().anyMatch(tool -> tool.name().equals(call.name()));
  }

  private static ToolExecutionRequest withAcceptableName(ToolExecutionRequest call) {
    String name = Text.head(String.valueOf(call.name()), 64).replaceAll("[^\\w-]|^$", "_");
    return call.toBuilder().name(name).build();
  }
}
