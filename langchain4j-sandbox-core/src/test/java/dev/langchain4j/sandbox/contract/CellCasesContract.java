package dev.langchain4j.sandbox.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.OutputImage;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Json;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Code as models send it, through the tools. It needs the default image's packages and Node. */
public abstract class CellCasesContract extends ContractFixture {
  private static final Map<String, Execution.Status> UNSUCCESSFUL =
      Map.ofEntries(
          entry("timeout-frees-kernel", Execution.Status.TIMED_OUT),
          entry("timeout-keeps-partial-output", Execution.Status.TIMED_OUT),
          entry("memory-hog-recovers", Execution.Status.OUT_OF_MEMORY),
          entry("input-does-not-hang", Execution.Status.ERROR),
          entry("command-not-found-returns", Execution.Status.ERROR),
          entry("traceback-without-ansi", Execution.Status.ERROR),
          entry("set-e-does-not-kill-shell", Execution.Status.ERROR),
          entry("print-then-error", Execution.Status.ERROR),
          entry("huge-output-truncated", Execution.Status.ERROR),
          entry("habitual-output-folder", Execution.Status.ERROR),
          entry("habitual-output-folder-pandas", Execution.Status.ERROR),
          entry("habitual-output-folder-javascript", Execution.Status.ERROR));
  private static final Set<String> WITH_ONE_CHART =
      Set.of(
          "chart-without-show",
          "show-then-savefig-blank",
          "cjk-chart-labels",
          "thai-hindi-chart-labels",
          "old-chart-not-repeated");

  static Stream<Arguments> cases() throws IOException {
    try (InputStream in = CellCasesContract.class.getResourceAsStream("cells.jsonl")) {
      return Json.MAPPER.readerFor(JsonNode.class).<JsonNode>readValues(in).readAll().stream()
          .map(json -> Arguments.of(json.path("id").asText(), json));
    }
  }

  private CodeResult call(String language, String code) {
    return switch (language) {
      case "python" -> python(code);
      case "shell" -> shell(code);
      default ->
          interpreter.runJavascript(
              code, language.equals("typescript"), contextOf(conversation.value()));
    };
  }

  /** Uploads a map of names to Base64. */
  private void upload(JsonNode files) {
    Json.stringMap(files)
        .forEach((name, data) -> sandbox.files().write(name, Base64.getDecoder().decode(data)));
  }

  /** A cell is its code, or an object with `code` and its own `language` or `files` to upload. */
  private CodeResult run(JsonNode cell, String language) {
    upload(cell.path("files"));
    return call(cell.path("language").asText(language), cell.path("code").asText(cell.asText()));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void should_pass(String id, JsonNode json) throws IOException {
    use(
        SandboxSpec.builder()
            .timeout(Duration.ofSeconds(json.path("timeoutSeconds").asInt(60)))
            .memoryBytes(json.path("memoryMb").asLong(2048) << 20));

    upload(json.path("files"));

    List<CodeResult> results = new ArrayList<>();
    json.path("cells").forEach(cell -> results.add(run(cell, json.path("language").asText())));

    String text = results.get(results.size() - 1).text();
    assertThat(text).isNotBlank().hasSizeLessThanOrEqualTo(10_000);
    json.path("contains").forEach(part -> assertThat(text).contains(part.asText()));
    json.path("absent").forEach(part -> assertThat(text).doesNotContain(part.asText()));
    assertThat(
            results.stream()
                .map(ContractFixture::statusOf)
                .filter(status -> status != Execution.Status.OK))
        .as(text)
        .isEqualTo(Stream.ofNullable(UNSUCCESSFUL.get(id)).toList());
    List<Execution> executions =
        results.stream().map(result -> result.execution().orElseThrow()).toList();
    List<OutputImage> images =
        executions.stream().flatMap(execution -> execution.images().stream()).toList();
    assertThat(images).hasSize(WITH_ONE_CHART.contains(id) ? 1 : 0);
    for (OutputImage image : images) {
      assertDrawn(image.bytes());
    }
    switch (id) {
      case "savefig-only-file-reported" ->
          assertDrawn(executions.get(0).changedFiles().get(0).read());
      case "plotly-show" ->
          assertThat(executions.get(0).outputs().get(0).data("text/html").orElseThrow())
              .asString(UTF_8)
              .contains("<html", "Plotly.newPlot", "</html>");
      case "memory-hog-recovers" ->
          assertThat(results.get(0).text())
              .containsAnyOf("Variables and files are kept", "are gone");
      case "huge-output-truncated" ->
          assertThat(text).contains("characters cut here; the whole output is in ");
      default -> {}
    }
  }

  private static void assertDrawn(byte[] png) throws IOException {
    BufferedImage image = ImageIO.read(new ByteArrayInputStream(png));
    assertThat(image.getWidth()).isBetween(400, 2000);
    assertThat(
            Arrays.stream(
                    image.getRGB(
                        0, 0, image.getWidth(), image.getHeight(), null, 0, image.getWidth()))
                .distinct()
                .count())
        .isGreaterThan(10);
  }

  @Test
  void should_give_tables_as_objects() {
    Execution execution =
        sandbox
            .run(
                "import pandas as pd, polars as pl\ndisplay(pd.DataFrame({'a': [1.5, None], 'b': ['x', 'y']}))\npl.DataFrame({'n': range(5000)})")
            .orThrow();

    assertThat(execution.tables().get(0).columns()).endsWith("a", "b");
    assertThat(execution.tables().get(0).rows().get(1)).endsWith(null, "y");
    assertThat(execution.tables().get(1).totalRows()).isEqualTo(5000);
    assertThat(execution.tables().get(1).rows()).hasSizeBetween(10, 1000);
  }

  @Test
  void should_sum_a_chart_up_in_one_line_and_send_it_only_on_request() {
    String code =
        "import matplotlib.pyplot as plt\nplt.plot([1, 2]); plt.title('Revenue'); plt.xlabel('month'); plt.ylabel('euro')";

    CodeResult plain = python(code);
    CodeResult seen =
        CodeInterpreter.builder()
            .registry(sandboxes)
            .sendImages(true)
            .build()
            .runPython(code, contextOf(conversation.value()));

    String chart =
        sandboxes
            .get(conversation)
            .artifacts()
            .keep(plain.text().replaceAll("(?s).*sandbox:/|\\)]", ""))
            .name();
    assertThat(plain)
        .containsExactly(
            TextContent.from(
                "[chart 1: line, \"Revenue\", x: month, y: euro]\n[to show it, write ![chart](sandbox:/%s)]"
                    .formatted(chart)));
    assertThat(seen).hasSize(2).last().isInstanceOf(ImageContent.class);
  }

  @Test
  void should_bound_a_thousand_charts() {
    use(SandboxSpec.builder().outputBytes(1 << 20).timeout(Duration.ofMinutes(2)));

    CodeResult result =
        python(
            "import matplotlib.pyplot as plt\nfor i in range(1000):\n    plt.figure(); plt.plot([0, i]); plt.show()\nprint('all drawn')");

    Execution execution = result.execution().orElseThrow().orThrow();
    assertThat(execution.truncated()).isTrue();
    assertThat(execution.images().stream().mapToInt(image -> image.bytes().length).sum())
        .isBetween(1 << 19, 1 << 20);
    assertThat(result.text()).hasSizeLessThanOrEqualTo(10_000).contains("all drawn");
  }

  @Test
  void should_import_everything_in_512_megabytes() {
    use(SandboxSpec.builder().memoryBytes(512L << 20));

    assertThat(
            python(
                    "import pandas, polars, pyarrow, seaborn, sympy, plotly.express, sklearn.ensemble\nfrom concurrent.futures import ThreadPoolExecutor\nwith ThreadPoolExecutor(16) as pool: list(pool.map(abs, range(99)))\npolars.from_pandas(pandas.DataFrame({'a': [1, 2]})).sum().item()")
                .text())
        .isEqualTo("3");
  }

  @Test
  void should_name_a_missing_modules_package() {
    assertThat(python("import fitz").text())
        .contains("pymupdf", "cannot be installed", "pdfplumber", "pypdf");
  }

  @ParameterizedTest
  @ValueSource(strings = {"javascript", "typescript"})
  void should_import_json_with_any_attribute(String language) {
    shell("echo 14 > n.json");
    String code =
        """
        import a from './n.json' with { type: 'json' };
        import b from "./n.json" assert {type: "json"}
        a + b + (await import('./n.json', { with: { type: 'json' } })).default
        """;

    assertThat(call(language, code).text()).isEqualTo("42");
  }

  @Test
  void should_hold_javascript_to_the_same_rules() {
    call("javascript", "const kept = 21; require('fs').writeFileSync('js.txt', 'from node')");

    Execution looping =
        sandbox.run(Cell.javascript("while (true) {}").withTimeout(Duration.ofSeconds(1)));

    assertThat(looping.status()).isEqualTo(Execution.Status.TIMED_OUT);
    assertThat(call("javascript", "```ts\nconst twice: number = kept * 2; twice\n```").text())
        .isEqualTo("42");
    assertThat(python("open('js.txt').read()").text()).isEqualTo("'from node'");
  }
}
