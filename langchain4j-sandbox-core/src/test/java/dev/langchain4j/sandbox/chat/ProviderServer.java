package dev.langchain4j.sandbox.chat;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.sandbox.internal.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;

/**
 * Stands in for the providers on loopback. It refuses what they do, and otherwise follows a script.
 */
final class ProviderServer implements AutoCloseable {
  record Call(String id, String name, JsonNode arguments) {}

  final List<ProviderRequest> requests = new CopyOnWriteArrayList<>();

  /** For a refusal that no limit foretells, such as that of a model with no vision. */
  volatile Predicate<ProviderRequest> alsoRefuses = request -> false;

  private final Queue<List<Call>> script = new ConcurrentLinkedQueue<>();
  private final Map<Provider, ChatModel> models = new EnumMap<>(Provider.class);
  private final Map<Provider, StreamingChatModel> streamingModels = new EnumMap<>(Provider.class);
  private final HttpServer server;

  ProviderServer() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    for (Provider provider : Provider.values()) {
      server.createContext("/" + provider, exchange -> answer(provider, exchange));
    }
    server.start();
  }

  ChatModel model(Provider provider) {
    return models.computeIfAbsent(provider, same -> provider.model(url(provider)));
  }

  StreamingChatModel streamingModel(Provider provider) {
    return streamingModels.computeIfAbsent(
        provider, same -> provider.streamingModel(url(provider)));
  }

  String url(Provider provider) {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/" + provider + "/";
  }

  /** Adds one reply to the script, which calls the tool once for each piece of code. */
  ProviderServer willCall(String tool, String... codes) {
    script.add(
        Arrays.stream(codes)
            .map(code -> new Call("c" + UUID.randomUUID(), tool, Json.object().put("code", code)))
            .toList());
    return this;
  }

  ProviderServer willRun(String... codes) {
    return willCall("run_python", codes);
  }

  ProviderRequest last() {
    return requests.get(requests.size() - 1);
  }

  void reset() {
    requests.clear();
    script.clear();
    alsoRefuses = request -> false;
  }

  private void answer(Provider provider, HttpExchange exchange) throws IOException {
    JsonNode json = Json.MAPPER.readTree(exchange.getRequestBody().readAllBytes());
    ProviderRequest request = new ProviderRequest(json);
    requests.add(request);
    try {
      request.check(provider);
      if (alsoRefuses.test(request)) {
        throw new IllegalArgumentException("refused");
      }
      List<Call> calls = Objects.requireNonNullElse(script.poll(), List.of());
      send(exchange, 200, provider.reply(calls, json.path("stream").asBoolean()));
    } catch (IllegalArgumentException refusal) {
      send(exchange, 400, Json.object().put("error", refusal.getMessage()).toString());
    }
  }

  private static void send(HttpExchange exchange, int status, String text) throws IOException {
    byte[] body = text.getBytes(UTF_8);
    exchange.sendResponseHeaders(status, body.length);
    try (OutputStream out = exchange.getResponseBody()) {
      out.write(body);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
