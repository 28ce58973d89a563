package example;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import java.util.function.UnaryOperator;

/** Calls run_python with arguments made from the user's message, then repeats the result. */
final class ScriptedModel implements ChatModel {
  private final UnaryOperator<String> arguments;
  String lastResult = "";

  /** A test may put a wrong name here, which is called once. */
  String nextTool = "run_python";

  ScriptedModel(UnaryOperator<String> arguments) {
    this.arguments = arguments;
  }

  static String code(String code) {
    return JsonNodeFactory.instance.objectNode().put("code", code).toString();
  }

  @Override
  public ChatResponse doChat(ChatRequest request) {
    ChatMessage last = request.messages().get(request.messages().size() - 1);
    if (last instanceof ToolExecutionResultMessage result) {
      lastResult = result.text();
      return ChatResponse.builder().aiMessage(AiMessage.from(lastResult)).build();
    }
    ToolExecutionRequest call =
        ToolExecutionRequest.builder()
            .id("call")
            .name(nextTool)
            .arguments(arguments.apply(((UserMessage) last).singleText()))
            .build();
    nextTool = "run_python";
    return ChatResponse.builder().aiMessage(AiMessage.from(call)).build();
  }
}
