package dev.langchain4j.sandbox.samples;

import static dev.langchain4j.sandbox.samples.Expected.greatest;
import static dev.langchain4j.sandbox.samples.Expected.median;
import static dev.langchain4j.sandbox.samples.Expected.revenue;
import static dev.langchain4j.sandbox.samples.Expected.revenueIn;
import static dev.langchain4j.sandbox.samples.Expected.rows;
import static dev.langchain4j.sandbox.samples.Expected.scripted;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ChatDemoIT {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"docker", "namespaces"})
  void should_show_the_numbers_that_java_computes_from_the_same_data(String runtime)
      throws IOException {
    List<String[]> orders = rows(SampleData.orders());
    Map<String, BigDecimal> monthly = revenue(orders, order -> order[0].substring(0, 7));
    String month = greatest(monthly);
    Map<String, BigDecimal> regions =
        revenue(orders.stream().filter(order -> order[0].startsWith(month)).toList(), o -> o[1]);
    List<String[]> tickets = rows(SampleData.tickets());
    List<String[]> closed = tickets.stream().filter(ticket -> !ticket[2].isEmpty()).toList();
    Map<String, Double> medians = new TreeMap<>();
    closed.stream()
        .collect(groupingBy(t -> t[1], mapping(t -> Integer.valueOf(t[2]), toList())))
        .forEach((team, minutes) -> medians.put(team, median(minutes)));

    DemoRun run = DemoRun.on(runtime, Map.of(), folder);

    assertThat(run.status()).as(run.toString()).isZero();
    assertThat(run.out())
        .contains(runtime.equals("docker") ? "DockerRuntime" : "NamespaceRuntime")
        .contains("Model: scripted");
    assertThat(run.answers())
        .containsExactly(
            scripted(
                "%d orders brought in %,.2f.",
                orders.size(), monthly.values().stream().reduce(BigDecimal.ZERO, BigDecimal::add)),
            scripted(
                "%d of %d tickets are still open.", tickets.size() - closed.size(), tickets.size()),
            scripted("The best month was %s, with %,.2f.", month, monthly.get(month)),
            scripted(
                "%s is slowest, with a median of %.1f minutes.",
                greatest(medians), Collections.max(medians.values())),
            scripted(
                "%s led that month, with %,.2f.",
                greatest(regions), Collections.max(regions.values())),
            "(scripted) This conversation has the files ['tickets.csv'] and the dataframes"
                + " ['tickets'].");
    assertThat(revenueIn(folder.resolve("alice/report.csv"))).isEqualTo(monthly);
    assertThat(ImageIO.read(folder.resolve("chart-1.png").toFile()).getWidth()).isGreaterThan(300);
    Saved.assertNotebook(folder.resolve("alice.ipynb"), 3, 1);
    Saved.assertNotebook(folder.resolve("bob.ipynb"), 3, 0);
    assertThat(folder.resolve("bob.ipynb"))
        .content(UTF_8)
        .contains("> bob: How many of my tickets", "tickets are still open.")
        .doesNotContain("alice", "The best month");
    Saved.assertPage(folder.resolve("chat.html"), 6, 1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "UTF-8|false|,|1234.50|0.25",
        "UTF-8|true|;|1234,50|0,25",
        "windows-1252|false|;|1.234,50|0,25",
        "UTF-16LE|true|'\t'|1234.50|0.25"
      })
  void should_read_the_users_file_as_spreadsheets_export_it(
      String charset, boolean mark, String separator, String first, String second)
      throws IOException {
    String csv = "Größe €#Stadt\n" + first + "#Köln\n" + second + "#Zürich\n";
    Path file = folder.resolve("my 'own' data.csv");
    Files.writeString(
        file, (mark ? "\uFEFF" : "") + csv.replace("#", separator), Charset.forName(charset));

    DemoRun run =
        DemoRun.on(
            "namespaces", Map.of(), folder, "--file", file.toString(), "--question", "Sum {{x}}?");

    assertThat(run.status()).as(run.toString()).isZero();
    assertThat(run.out()).contains("you> Sum {{x}}?", " Größe €: sum 1,234.75", "Zürich");
    assertThat(run.answers()).singleElement().asString().contains("2 rows and 2 columns");
  }

  @Test
  void should_fail_when_the_scripted_model_cannot_read_the_file() throws IOException {
    Path empty = Files.createFile(folder.resolve("empty.csv"));

    DemoRun run = DemoRun.on("namespaces", Map.of(), folder, "--file", empty.toString());

    assertThat(run.status()).isEqualTo(Demos.FAILED);
    assertThat(run.out()).contains("EmptyDataError");
    assertThat(run.err()).contains("OPENAI_API_KEY");
  }

  @Test
  void should_talk_to_the_model_that_the_environment_names() throws IOException {
    List<String> replies =
        List.of(
            """
            "tool_calls": [{"id": "1", "type": "function", "function": {"name": "run_python",
              "arguments": "{\\"code\\": \\"int(open('n.csv').read()) ** 2\\"}"}}]\
            """,
            "\"content\": \"Done.\"");
    List<String> requests = new CopyOnWriteArrayList<>();

    DemoRun run = runAgainst(replies, requests);

    assertThat(run.answers()).as(run.toString()).containsExactly("Done.");
    assertThat(run.out()).contains("Model: my-model").doesNotContain("scripted", "test-key");
    assertThat(run.err()).isEmpty();
    assertThat(requests.get(0)).contains("my-model", "n.csv", "\"system\"", "run_python");
    assertThat(requests.get(1)).contains("1234321");
  }

  @Test
  void should_warn_when_the_model_answers_without_running_code() throws IOException {
    DemoRun run = runAgainst(List.of("\"content\": \"It is 7.\""), new CopyOnWriteArrayList<>());

    assertThat(run.answers()).containsExactly("It is 7.");
    assertThat(run.err()).contains("No code ran", "support tool calls");
  }

  private DemoRun runAgainst(List<String> replies, List<String> requests) throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/v1/chat/completions",
        exchange -> {
          String message = "{\"role\": \"assistant\", " + replies.get(requests.size()) + "}";
          requests.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
          exchange.sendResponseHeaders(200, 0);
          exchange
              .getResponseBody()
              .write(("{\"choices\": [{\"message\": " + message + "}]}").getBytes(UTF_8));
          exchange.close();
        });
    server.start();
    Map<String, String> environment =
        Map.of(
            "OPENAI_API_KEY", "test-key",
            "OPENAI_BASE_URL", "http://127.0.0.1:" + server.getAddress().getPort() + "/v1",
            "OPENAI_MODEL", "my-model");
    String file = Files.writeString(folder.resolve("n.csv"), "1111").toString();
    try {
      return DemoRun.on("namespaces", environment, folder, "--file", file);
    } finally {
      server.stop(0);
    }
  }
}
