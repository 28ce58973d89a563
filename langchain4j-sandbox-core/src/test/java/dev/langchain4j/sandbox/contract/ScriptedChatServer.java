package dev.langchain4j.sandbox.contract;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import dev.langchain4j.sandbox.internal.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Speaks OpenAI's chat-completions protocol on loopback. It passes the user's message, without
 * announced uploads, to a tool as Python code, then repeats the tool's result. A message that
 * starts with "{" is sent as the raw arguments, and a result that holds FAIL gets a server error.
 */
public final class ScriptedChatServer implements AutoCloseable {
  public final List<JsonNode> requests = new CopyOnWriteArrayList<>();

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;

  public ScriptedChatServer() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/v1/chat/completions", this::answer);
    server.setExecutor(threads);
    server.start();
  }

  public String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/v1";
  }

  public ChatModel model() {
    return OpenAiChatModel.builder()
        .baseUrl(url())
        .apiKey("none")
        .modelName("scripted")
        .maxRetries(0)
        .build();
  }

  public StreamingChatModel streamingModel() {
    return OpenAiStreamingChatModel.builder()
        .baseUrl(url())
        .apiKey("none")
        .modelName("scripted")
        .build();
  }

  private void answer(HttpExchange exchange) throws IOException {
    JsonNode request = Json.MAPPER.readTree(exchange.getRequestBody().readAllBytes());
    requests.add(request);
    JsonNode last = request.path("messages").path(request.path("messages").size() - 1);
    String content = last.path("content").asText();
    boolean afterTool = last.path("role").asText().equals("tool");
    ObjectNode message = Json.object().put("role", "assistant");
    if (afterTool) {
      message.put("content", content);
    } else {
      String code = content.replaceFirst("(?s)\\n\\[uploaded file: .*", "");
      String arguments = code.startsWith("{") ? code : Json.object().put("code", code).toString();
      message
          .putArray("tool_calls")
          .addObject()
          .put("index", 0)
          .put("id", "call_" + UUID.randomUUID())
          .put("type", "function")
          .putObject("function")
          .put("name", "run_python")
          .put("arguments", arguments);
    }
    boolean stream = request.path("stream").asBoolean();
    ObjectNode reply = Json.object().put("id", "scripted").put("model", "scripted");
    reply
        .putArray("choices")
        .addObject()
        .put("index", 0)
        .put("finish_reason", afterTool ? "stop" : "tool_calls")
        .set(stream ? "delta" : "message", message);
    byte[] body =
        (stream ? "data: " + reply + "\n\ndata: [DONE]\n\n" : reply.toString()).getBytes(UTF_8);
    exchange
        .getResponseHeaders()
        .set("Content-Type", stream ? "text/event-stream" : "application/json");
    exchange.sendResponseHeaders(afterTool && content.contains("FAIL") ? 400 : 200, body.length);
    try (OutputStream out = exchange.getResponseBody()) {
      out.write(body);
    }
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
