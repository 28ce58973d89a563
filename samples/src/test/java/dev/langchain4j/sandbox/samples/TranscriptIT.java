package dev.langchain4j.sandbox.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TranscriptIT {
  @Test
  void should_save_a_page_that_draws_a_figure_without_the_cells_script(@TempDir Path folder)
      throws IOException {
    Options options =
        Options.parse(
            List.of("--runtime", "namespaces", "--output", folder.toString()),
            Map.of("SANDBOX_PYTHON", DemoRun.PYTHON));
    PrintStream nowhere = new PrintStream(OutputStream.nullOutputStream(), true, UTF_8);
    Transcript transcript = new Transcript(InputStream.nullInputStream(), nowhere, options);
    try (SandboxRegistry sandboxes = DemoRun.namespaces();
        Sandbox sandbox = sandboxes.open()) {
      transcript.onExecution(
          sandbox.run(
              """
              class Figure:
                  def _repr_mimebundle_(self, **options):
                      return {"application/vnd.plotly.v1+json": {"data": [{"type": "bar"}]},
                              "text/html": "<script>" + "mine" * 2 + "()</script>"}
              Figure()\
              """));
    }

    transcript.savePage();

    String html = Files.readString(folder.resolve("chat.html"));
    Document page = Jsoup.parse(html);
    assertThat(page.select("iframe.chart").attr("data-body")).contains("bar");
    assertThat(page.select("#chart-page").attr("data-head")).contains("plotly.js v");
    assertThat(html).doesNotContain("minemine");
  }
}
