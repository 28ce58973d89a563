package dev.langchain4j.sandbox.chat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.model.anthropic.AnthropicChatModel;
import dev.langchain4j.model.anthropic.AnthropicStreamingChatModel;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.ollama.OllamaChatModel;
import dev.langchain4j.model.ollama.OllamaStreamingChatModel;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import dev.langchain4j.sandbox.chat.ProviderServer.Call;
import dev.langchain4j.sandbox.internal.Json;
import java.util.List;

/** Each provider's real clients, and the form of its replies. A reply with no calls is "done". */
enum Provider {
  OPEN_AI {
    @Override
    ChatModel model(String url) {
      return OpenAiChatModel.builder()
          .baseUrl(url)
          .apiKey("none")
          .modelName("m")
          .maxRetries(0)
          .build();
    }

    @Override
    StreamingChatModel streamingModel(String url) {
      return OpenAiStreamingChatModel.builder().baseUrl(url).apiKey("none").modelName("m").build();
    }

    @Override
    String reply(List<Call> calls, boolean stream) {
      ObjectNode reply = Json.object().put("id", "reply").put("model", "m");
      reply
          .putArray("choices")
          .addObject()
          .put("index", 0)
          .put("finish_reason", calls.isEmpty() ? "stop" : "tool_calls")
          .set(stream ? "delta" : "message", message(calls, true));
      return stream ? "data: " + reply + "\n\ndata: [DONE]\n\n" : reply.toString();
    }
  },

  ANTHROPIC {
    @Override
    ChatModel model(String url) {
      return AnthropicChatModel.builder()
          .baseUrl(url)
          .apiKey("none")
          .modelName("m")
          .maxRetries(0)
          .build();
    }

    @Override
    StreamingChatModel streamingModel(String url) {
      return AnthropicStreamingChatModel.builder()
          .baseUrl(url)
          .apiKey("none")
          .modelName("m")
          .build();
    }

    @Override
    String reply(List<Call> calls, boolean stream) {
      String stop = calls.isEmpty() ? "end_turn" : "tool_use";
      ObjectNode reply =
          Json.object().put("id", "reply").put("model", "m").put("role", "assistant");
      reply.putObject("usage").put("input_tokens", 1).put("output_tokens", 1);
      ArrayNode blocks = Json.MAPPER.createArrayNode();
      for (Call call : calls) {
        ObjectNode block = blocks.addObject().put("type", "tool_use").put("id", call.id());
        block.put("name", call.name()).set("input", call.arguments());
      }
      if (calls.isEmpty()) {
        blocks.addObject().put("type", "text").put("text", "done");
      }
      if (!stream) {
        return reply.put("stop_reason", stop).set("content", blocks).toString();
      }
      StringBuilder events = new StringBuilder(event("message_start", 0, "message", reply));
      for (int i = 0; i < blocks.size(); i++) {
        ObjectNode block = (ObjectNode) blocks.get(i);
        ObjectNode delta =
            calls.isEmpty()
                ? Json.object().put("type", "text_delta").put("text", "done")
                : Json.object()
                    .put("type", "input_json_delta")
                    .put("partial_json", block.get("input").toString());
        JsonNode empty =
            calls.isEmpty() ? block.put("text", "") : block.set("input", Json.object());
        events
            .append(event("content_block_start", i, "content_block", empty))
            .append(event("content_block_delta", i, "delta", delta))
            .append(event("content_block_stop", i, "delta", null));
      }
      return events
          + event("message_delta", 0, "delta", Json.object().put("stop_reason", stop))
          + event("message_stop", 0, "delta", null);
    }
  },

  OLLAMA {
    @Override
    ChatModel model(String url) {
      return OllamaChatModel.builder().baseUrl(url).modelName("m").maxRetries(0).build();
    }

    @Override
    StreamingChatModel streamingModel(String url) {
      return OllamaStreamingChatModel.builder().baseUrl(url).modelName("m").build();
    }

    @Override
    String reply(List<Call> calls, boolean stream) {
      ObjectNode reply =
          Json.object().put("model", "m").put("done", true).put("done_reason", "stop");
      return reply
              .put("prompt_eval_count", 1)
              .put("eval_count", 1)
              .set("message", message(calls, false))
          + "\n";
    }
  };

  abstract ChatModel model(String url);

  abstract StreamingChatModel streamingModel(String url);

  abstract String reply(List<Call> calls, boolean stream);

  private static ObjectNode message(List<Call> calls, boolean argumentsAsText) {
    ObjectNode message =
        Json.object().put("role", "assistant").put("content", calls.isEmpty() ? "done" : "");
    for (Call call : calls) {
      ArrayNode all = message.withArray("tool_calls");
      ObjectNode item = all.addObject().put("index", all.size() - 1).put("id", call.id());
      item.put("type", "function")
          .putObject("function")
          .put("name", call.name())
          .set(
              "arguments",
              argumentsAsText ? all.textNode(call.arguments().toString()) : call.arguments());
    }
    return message;
  }

  private static String event(String type, int index, String field, JsonNode value) {
    ObjectNode data = Json.object().put("type", type).put("index", index);
    return "event: " + type + "\ndata: " + (value == null ? data : data.set(field, value)) + "\n\n";
  }
}
