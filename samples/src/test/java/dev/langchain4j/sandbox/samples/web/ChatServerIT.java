package dev.langchain4j.sandbox.samples.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpServer;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import dev.langchain4j.sandbox.SandboxRegistry;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jsoup.Jsoup;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ChatServerIT {
  private final HttpClient client = HttpClient.newHttpClient();
  private SandboxRegistry sandboxes;
  private ChatServer server;
  private String conversation;

  @BeforeEach
  void start() throws Exception {
    sandboxes = Machine.sandboxes(registry -> registry);
    serve(new TypedCodeModel());
  }

  private void serve(StreamingChatModel model) throws Exception {
    server = new ChatServer(sandboxes, model, 0);
    conversation = create();
  }

  @AfterEach
  void stop() {
    if (server != null) {
      server.close();
      sandboxes.close();
    }
  }

  @Test
  void should_answer_only_its_own_page() throws Exception {
    String host = "Host: " + server.address().getAuthority();

    assertThat(raw("GET /", host)).contains("200");
    assertThat(raw("GET /", "Host: other.example:" + server.address().getPort())).contains("403");
    assertThat(raw("POST /conversations", host)).contains("403");
    assertThat(raw("POST /conversations", host, "Origin: http://other.example")).contains("403");
    assertThat(call("GET", "/", "").headers().firstValue("Content-Security-Policy").orElseThrow())
        .contains("default-src 'none'", "script-src 'self'")
        .doesNotContain("unsafe");
  }

  @Test
  void should_refuse_bad_requests_and_bound_conversations() throws Exception {
    String host = "Host: " + server.address().getAuthority();
    String origin = "Origin: http://" + server.address().getAuthority();
    String upload = "PUT " + conversation + "file?path=big";
    String tooLong = "Content-Length: " + (FileRoutes.MAX_UPLOAD_BYTES + 1);

    assertThat(raw(upload, host, origin, tooLong)).contains("413");
    assertThat(raw(upload, host, origin, "Transfer-Encoding: chunked")).contains("411");
    assertThat(status("PUT", conversation + "file?path=../out")).isEqualTo(400);
    assertThat(status("GET", conversation + "file?path=big")).isEqualTo(404);
    assertThat(status("GET", conversation + "events?after=x")).isEqualTo(400);
    assertThat(status("POST", conversation + "messages?approval=false")).isEqualTo(400);
    assertThat(ask("x".repeat(70_000), false)).isEqualTo(413);
    assertThat(call("POST", conversation + "messages?approval=false", "{").statusCode())
        .isEqualTo(400);
    assertThat(status("GET", conversation + "artifact?id=0")).isEqualTo(404);
    assertThat(status("GET", "/missing.js")).isEqualTo(404);
    assertThat(status("GET", "/conversations/" + UUID.randomUUID() + "/files")).isEqualTo(404);
    for (int made = 1; made < Chatbot.MAX_CONVERSATIONS; made++) {
      assertThat(status("POST", "/conversations")).isEqualTo(201);
    }
    assertThat(status("POST", "/conversations")).isEqualTo(503);
    assertThat(status("DELETE", conversation)).isEqualTo(204);
    assertThat(status("POST", "/conversations")).isEqualTo(201);
  }

  @Test
  void should_serve_any_file_as_an_attachment() throws Exception {
    String file = conversation + "file?path=%22%0D%0Ak%C3%B6ln+1.html";
    call("PUT", file, "<b>");

    HttpResponse<String> download = call("GET", file, "");

    assertThat(download.body()).isEqualTo("<b>");
    assertThat(download.headers().allValues("Content-Type"))
        .containsOnly("application/octet-stream");
    assertThat(download.headers().allValues("Content-Disposition"))
        .containsOnly("attachment; filename*=UTF-8''%22%0D%0Ak%C3%B6ln%201.html");
  }

  @Test
  void should_take_one_turn_at_a_time_and_a_decision_only_from_its_conversation() throws Exception {
    ask("6 * 7", true);
    String approve = "approve?id=" + eventsUntil("approval").findValue("id").asText();

    assertThat(ask("1", false)).isEqualTo(409);
    assertThat(status("POST", create() + approve)).isEqualTo(404);
    assertThat(status("POST", conversation + approve)).isEqualTo(204);
    assertThat(status("POST", conversation + approve)).isEqualTo(404);
    assertThat(eventsUntil("end").findValue("outputs").findValuesAsText("text")).contains("42");
  }

  @Test
  void should_stream_a_real_clients_answer_and_keep_its_failure_from_the_page() throws Exception {
    List<List<String>> replies =
        List.of(
            List.of(
                """
                {"tool_calls": [{"index": 0, "id": "0", "type": "function", "function": \
                {"name": "bash", "arguments": "{}"}}]}\
                """),
            List.of(
                """
                {"tool_calls": [{"index": 0, "id": "1", "type": "function", "function": \
                {"name": "run_shell", "arguments": "{\\"command\\": \\"tac n.txt\\"}"}}]}\
                """),
            List.of("{\"content\": \"See [it](sand\"}", "{\"content\": \"box:/mnt/data/n.txt)\"}"));
    List<String> requests = new CopyOnWriteArrayList<>();
    HttpServer provider =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    provider.createContext(
        "/",
        http -> {
          int index = requests.size();
          requests.add(new String(http.getRequestBody().readAllBytes(), UTF_8));
          StringBuilder body = new StringBuilder(index < 3 ? "" : "Wrong key: test-key");
          for (String delta : index < 3 ? replies.get(index) : List.<String>of()) {
            body.append("data: {\"choices\": [{\"delta\": " + delta + "}]}\n\n");
          }
          http.sendResponseHeaders(index < 3 ? 200 : 401, 0);
          http.getResponseBody().write(body.toString().getBytes(UTF_8));
          http.close();
        });
    provider.start();
    try {
      server.close();
      serve(
          OpenAiStreamingChatModel.builder()
              .baseUrl("http://127.0.0.1:" + provider.getAddress().getPort())
              .apiKey("test-key")
              .modelName("my-model")
              .build());
      call("PUT", conversation + "file?path=n.txt", "a\nb\n");

      ask("Reverse {{it}}", false);

      JsonNode events = eventsUntil("end");
      assertThat(events.findValuesAsText("text"))
          .contains("b\na\n")
          .anySatisfy(note -> assertThat(note).contains("bash", "run_shell"));
      String link = Jsoup.parse(events.findValue("html").asText()).select("a").attr("href");
      assertThat(call("GET", link, "").body()).isEqualTo("a\nb\n");
      assertThat(status("GET", link.replace(conversation, create()))).isEqualTo(404);
      assertThat(requests.get(0)).contains("Reverse {{it}}", "uploaded file: n.txt");
      assertThat(call("GET", "/settings", "").body()).contains("my-model", "\"scripted\":false");
      conversation = create();
      ask("Again", false);
      assertThat(eventsUntil("end").toString()).contains("failed").doesNotContain("test-key");
    } finally {
      provider.stop(0);
    }
  }

  private JsonNode eventsUntil(String type) {
    return await()
        .atMost(Duration.ofSeconds(60))
        .until(
            () ->
                new ObjectMapper()
                    .readTree(call("GET", conversation + "events?after=0", "").body()),
            events -> events.findValuesAsText("type").contains(type));
  }

  private int ask(String text, boolean approval) throws Exception {
    String json = new ObjectMapper().writeValueAsString(Map.of("text", text));
    return call("POST", conversation + "messages?approval=" + approval, json).statusCode();
  }

  private String create() throws Exception {
    return "/conversations/" + call("POST", "/conversations", "").body() + "/";
  }

  private int status(String method, String path) throws Exception {
    return call(method, path, "").statusCode();
  }

  private HttpResponse<String> call(String method, String path, String body) throws Exception {
    return client.send(
        HttpRequest.newBuilder(server.address().resolve(path))
            .header("Origin", "http://" + server.address().getAuthority())
            .method(method, HttpRequest.BodyPublishers.ofString(body))
            .build(),
        HttpResponse.BodyHandlers.ofString());
  }

  /** The status line for headers that the JDK's client would not send. */
  private String raw(String request, String... headers) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.address().getPort())) {
      socket.setSoTimeout(30_000);
      String head = request + " HTTP/1.1\r\n" + String.join("\r\n", headers) + "\r\n\r\n";
      socket.getOutputStream().write(head.getBytes(UTF_8));
      return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
    }
  }
}
