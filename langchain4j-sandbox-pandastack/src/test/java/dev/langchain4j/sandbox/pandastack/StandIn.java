package dev.langchain4j.sandbox.pandastack;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.contract.Prerequisites;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Runs {@code src/test/python/stand_in} for one test class. */
final class StandIn implements BeforeAllCallback, AfterAllCallback {
  static final String KEY = "pds_acme-secret";
  static final String CREATE = "POST /v1/sandboxes";
  static final String EXEC = "POST .*/exec";
  static final String TERMINAL = "GET .*/exec/pty";

  private static final ObjectMapper JSON = new ObjectMapper();

  private Process process;
  private URI endpoint;

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    Prerequisites.require(
        System.getProperty("user.name").equals("root")
            && Files.isExecutable(Path.of("/usr/bin/bwrap"))
            && Files.isDirectory(Path.of("/sys/fs/cgroup")),
        "PandaStack's stand-in needs root on Linux, and bubblewrap");
    process =
        new ProcessBuilder(Prerequisites.python().toString(), "-B", "-m", "stand_in")
            .directory(Path.of("src/test/python").toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    endpoint = URI.create("http://127.0.0.1:" + process.inputReader(UTF_8).readLine());
  }

  @Override
  public void afterAll(ExtensionContext context) throws IOException, InterruptedException {
    if (process != null) {
      process.getOutputStream().close();
      assertThat(process.waitFor(60, SECONDS)).as("the stand-in has ended").isTrue();
      assertThat(process.exitValue()).isZero();
    }
  }

  URI endpoint() {
    return endpoint;
  }

  PandaStackRuntime.Builder runtime() {
    return PandaStackRuntime.builder()
        .endpoint(endpoint)
        .apiKey(KEY)
        .reconnectTimeout(Duration.ofSeconds(30));
  }

  /** Each sandbox's row and lifecycle. */
  List<JsonNode> rows() {
    return JSON.convertValue(
        order("list", Map.of()),
        JSON.getTypeFactory().constructCollectionType(List.class, JsonNode.class));
  }

  List<String> ids() {
    return rows().stream().map(row -> row.path("id").asText()).toList();
  }

  /** The id of the one sandbox that there must be. */
  String onlyId() {
    assertThat(ids()).hasSize(1);
    return ids().get(0);
  }

  /** Runs a command as the machine's root, outside the sandbox, and returns its output. */
  String asRoot(String command) {
    return order("run", Map.of("id", onlyId(), "command", command)).asText();
  }

  /** Refuses the next calls that match. A {@code retryAfter} of 0 leaves that header out. */
  void refuse(String call, int times, int status, Object error, int retryAfter) {
    order(
        "fail",
        Map.of(
            "call",
            call,
            "times",
            times,
            "status",
            status,
            "error",
            error,
            "retry_after",
            retryAfter));
  }

  /** Serves the next calls that match, and hangs up without an answer. */
  void loseAnswers(String call, int times) {
    refuse(call, times, 0, "", 0);
  }

  int faultsLeft() {
    return order("faults left", Map.of()).asInt();
  }

  /** See {@code __main__.py} for the orders. */
  synchronized JsonNode order(String what, Map<String, Object> fields) {
    try {
      ObjectNode order = JSON.valueToTree(fields);
      process.outputWriter(UTF_8).append(order.put("do", what).toString()).append('\n').flush();
      return JSON.readTree(process.inputReader(UTF_8).readLine());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
