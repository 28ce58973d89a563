package dev.langchain4j.sandbox.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.Prerequisites;
import dev.langchain4j.sandbox.journal.MarkdownCell;
import dev.langchain4j.sandbox.store.JournalStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NotebookIT {
  @Test
  void should_export_a_valid_notebook_and_replay_it(@TempDir Path folder) throws Exception {
    Path journals = folder.resolve("journals");
    try (SandboxRegistry registry =
            SandboxRegistry.builder()
                .runtime(ThisMachine.unisolated())
                .journalStore(JournalStore.inFolder(journals))
                .build();
        Sandbox sandbox = registry.open()) {
      sandbox.files().write("in.csv", "a\n1\n2\n");
      sandbox.run("import pandas as pd\ndf = pd.read_csv('in.csv')\ndf.plot()\ndf").orThrow();
      Execution plotted =
          sandbox
              .run(
                  "import plotly.graph_objects as go, sympy\ngo.Figure(go.Bar(y=[1])).show()\nsympy.sqrt(8)")
              .orThrow();
      Execution again = sandbox.run("go.Figure(go.Bar(y=[2])).show()");
      MarkdownCell question = MarkdownCell.of(Instant.now(), "And in the shell?");
      sandbox.run(Cell.shell("echo out; echo err >&2"));
      sandbox.run("import uuid; print(uuid.uuid4()); 1 / 0");
      String json =
          sandbox.journal().toNotebook(List.of(MarkdownCell.of(Instant.now(), "Done."), question));
      Path notebook = Files.writeString(folder.resolve("n.ipynb"), json);

      JsonNode cells = new ObjectMapper().readTree(json).path("cells");
      assertThat(cells.findValuesAsText("cell_type"))
          .containsExactly("raw", "code", "code", "code", "markdown", "code", "code", "markdown");
      assertThat(cells.path(4).path("source").asText()).isEqualTo("And in the shell?");

      for (Execution chart : List.of(plotted, again)) {
        byte[] page = chart.outputs().get(0).data("text/html").orElseThrow();
        Output recorded = sandbox.journal().execution(chart.id()).orElseThrow().outputs().get(0);
        assertThat(page)
            .hasSizeGreaterThan(4_000_000)
            .isEqualTo(recorded.data("text/html").orElseThrow());
      }
      assertThat(journals.toFile().listFiles()[0].length()).isLessThan(2_500_000);
      assertThat(Files.size(notebook)).isBetween(4_000_000L, 6_000_000L);

      Path checker = Path.of("../.tools/checks/bin/python");
      Prerequisites.require(
          Files.isExecutable(checker), "There is no nbformat. Run scripts/check-guest");
      Process check =
          new ProcessBuilder(
                  checker.toString(),
                  "-W",
                  "error",
                  "-c",
                  "import json, pathlib, sys, nbformat\nn = json.loads(pathlib.Path(sys.argv[1]).read_bytes())\nnbformat.validate(n)\nprint(sum('image/png' in o.get('data', ()) for c in n['cells'] for o in c.get('outputs', ())))",
                  notebook.toString())
              .redirectErrorStream(true)
              .start();
      assertThat(new String(check.getInputStream().readAllBytes(), UTF_8)).isEqualTo("1\n");

      assertThat(sandbox.journal().replay().differences())
          .extracting(difference -> difference.recorded().code())
          .containsExactly("import uuid; print(uuid.uuid4()); 1 / 0");
    }
  }
}
