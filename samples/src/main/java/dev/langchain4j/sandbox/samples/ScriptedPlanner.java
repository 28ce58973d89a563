package dev.langchain4j.sandbox.samples;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** Stands in for a supervisor's model: it hands out prepared tasks, and then says it is done. */
final class ScriptedPlanner implements ChatModel {
  private final Iterator<Map.Entry<String, String>> steps;

  /** Each step is an agent's name and its task. */
  ScriptedPlanner(List<Map.Entry<String, String>> steps) {
    this.steps = steps.iterator();
  }

  @Override
  public ChatResponse doChat(ChatRequest request) {
    ObjectNode plan = JsonNodeFactory.instance.objectNode();
    if (steps.hasNext()) {
      Map.Entry<String, String> step = steps.next();
      plan.put("agentName", step.getKey()).putObject("arguments").put("task", step.getValue());
    } else {
      plan.put("agentName", "done").putObject("arguments").put("response", "Both have answered.");
    }
    return ChatResponse.builder().aiMessage(AiMessage.from(plan.toString())).build();
  }
}
