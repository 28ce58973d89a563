package dev.langchain4j.sandbox.samples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.samples.mcp.SandboxMcpServer;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.ImageContent;
import io.modelcontextprotocol.spec.McpSchema.TextContent;
import io.modelcontextprotocol.spec.McpSchema.Tool;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The official SDK's client against the demo's server, with real sandboxes. */
class McpDemoIT {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private static SandboxRegistry sandboxes;
  private static SandboxMcpServer server;

  @BeforeAll
  static void start() throws IOException {
    sandboxes = DemoRun.namespaces();
    server = new SandboxMcpServer(sandboxes, 0);
  }

  @AfterAll
  static void stop() throws IOException {
    try (SandboxRegistry registry = sandboxes;
        SandboxMcpServer running = server) {
      // Both are null if the tests were skipped.
    }
  }

  private static McpSyncClient connect() {
    McpSyncClient client =
        McpClient.sync(
                HttpClientStreamableHttpTransport.builder(server.address().resolve("/").toString())
                    .build())
            .initializationTimeout(PATIENCE)
            .requestTimeout(PATIENCE)
            .build();
    client.initialize();
    return client;
  }

  private static CallToolResult python(McpSyncClient client, String code) {
    return client.callTool(
        CallToolRequest.builder("run_python").arguments(Map.of("code", code)).build());
  }

  private static String text(CallToolResult result) {
    return ((TextContent) result.content().get(0)).text();
  }

  @Test
  void should_give_each_session_a_sandbox_that_ends_with_it() {
    String look = "import os; globals().get('secret'), os.listdir()";
    try (McpSyncClient first = connect();
        McpSyncClient second = connect()) {
      assertThat(first.listTools().tools())
          .extracting(Tool::name)
          .contains("run_python", "run_shell", "reset_sandbox");
      assertThat(python(first, "secret = 42; open('mine', 'w').close()").isError()).isFalse();

      assertThat(text(python(second, look))).isEqualTo("(None, [])");
      assertThat(python(second, "secret").isError()).isTrue();
      assertThat(second.callTool(CallToolRequest.builder("reset_sandbox").build()).isError())
          .isFalse();
      assertThat(text(python(first, look))).isEqualTo("(42, ['mine'])");
      assertThat(
              python(second, "kept = 1; import PIL.Image; PIL.Image.new('RGB', (9, 9))").content())
          .hasAtLeastOneElementOfType(ImageContent.class);
      assertThat(sandboxes.list()).hasSize(2);

      first.closeGracefully();

      await().atMost(PATIENCE).until(() -> sandboxes.list().size() == 1);
      assertThat(text(python(second, "kept"))).isEqualTo("1");
      second.closeGracefully();
      await().atMost(PATIENCE).until(() -> sandboxes.list().isEmpty());
    }
  }

  @Test
  void should_refuse_a_session_that_it_did_not_issue_and_a_web_pages_request() throws Exception {
    assertThat(statusOfCall("Mcp-Session-Id", "made-up")).isEqualTo(404);
    assertThat(statusOfCall("Origin", "https://example.com")).isEqualTo(403);
  }

  private static int statusOfCall(String header, String value) throws Exception {
    String call =
        """
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call",
         "params": {"name": "run_python", "arguments": {"code": "1"}}}""";
    HttpRequest request =
        HttpRequest.newBuilder(server.address())
            .header("Accept", "application/json, text/event-stream")
            .header("Content-Type", "application/json")
            .header(header, value)
            .timeout(PATIENCE)
            .POST(HttpRequest.BodyPublishers.ofString(call))
            .build();
    return HttpClient.newHttpClient()
        .send(request, HttpResponse.BodyHandlers.discarding())
        .statusCode();
  }

  @Test
  void should_name_a_port_that_is_taken(@TempDir Path folder) {
    String port = Integer.toString(server.address().getPort());

    DemoRun run = DemoRun.on("namespaces", Map.of(), folder, List.of("mcp", "--port", port), "");

    assertThat(run.status()).isEqualTo(Demos.FAILED);
    assertThat(run.err()).contains("port " + port, "--port");
  }
}
