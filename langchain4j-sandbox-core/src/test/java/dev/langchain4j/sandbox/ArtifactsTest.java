package dev.langchain4j.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.contract.ContractFixture;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Artifacts in a registry with no store. */
class ArtifactsTest extends Stage {
  @BeforeEach
  void script() {
    runtime
        .when("plot ", cell -> cell.chart("line", cell.code().getBytes(UTF_8)))
        .when("write ", cell -> cell.writeFile("out/report.csv", cell.code().getBytes(UTF_8)));
  }

  /** The link that a result tells the model to write. */
  static String chartLinkIn(String result) {
    return result.replaceAll("(?s).*to show it, write (\\S+)].*", "$1");
  }

  /** Rewrites each link to its artifact's text, without the spaces. */
  static String contents(Artifacts artifacts, String answer) {
    return artifacts.rewriteLinks(
        answer, artifact -> new String(artifact.read(), UTF_8).replace(" ", ""));
  }

  @Test
  void should_outlive_the_file_and_the_sandbox_for_its_own_conversation_alone() {
    SandboxRegistry sandboxes = open();
    Sandbox ann = sandboxes.get(id("ann"));
    ann.run("write 1");

    Artifact first = ann.artifacts().keep("/mnt/data/out/report.csv");
    assertThat(ann.artifacts().keep("out/report.csv").id()).isEqualTo(first.id());
    ann.run("write 2");
    Artifact second = ann.artifacts().keep("out/report.csv");
    sandboxes.evict(id("ann"));

    assertThat(first.id()).matches("[0-9a-f]{32}").isNotEqualTo(second.id());
    assertThat(first)
        .extracting(Artifact::name, Artifact::mediaType, Artifact::size)
        .containsExactly("report.csv", "text/csv", 7L);
    assertThat(ann.artifacts().find(first.id()).orElseThrow().open()).hasContent("write 1");
    assertThat(sandboxes.get(id("bob")).artifacts().find(first.id())).isEmpty();
    assertThat(runtime.liveSandboxes()).isZero();
    sandboxes.delete(id("ann"));
    assertThat(ann.artifacts().find(first.id())).isEmpty();
  }

  @Test
  void should_resolve_the_chart_of_each_cell_by_the_name_that_the_model_read() {
    SandboxRegistry sandboxes = open();
    Sandbox ann = sandboxes.get(id("ann"));
    String first = chartLinkIn(ann.run("plot 1").text());
    String second = chartLinkIn(ann.run("plot 2").text());

    assertThat(contents(ann.artifacts(), first + " " + second))
        .isEqualTo("![chart](plot1) ![chart](plot2)");
    assertThat(contents(sandboxes.get(id("bob")).artifacts(), first)).endsWith("not available)");
  }

  @Test
  void should_offer_a_chart_that_is_only_a_web_page_as_a_link() {
    Map<String, byte[]> page = Map.of("text/html", "page".getBytes(UTF_8));
    runtime.when("plotly", cell -> cell.output(Output.of(Output.Kind.DISPLAY, "", page, "chart")));
    Sandbox ann = open().get(id("ann"));
    String link = chartLinkIn(ann.run("plotly").text());

    assertThat(link).matches("\\[chart]\\(sandbox:/chart-\\w{8}\\.html\\)");
    assertThat(ann.artifacts().rewriteLinks("!" + link, Artifact::mediaType))
        .isEqualTo("[chart](text/html)");
  }

  @Test
  void should_drop_unlinked_charts_after_an_hour_and_artifacts_after_the_retention() {
    SandboxRegistry sandboxes = open();
    Sandbox ann = sandboxes.get(id("ann"));
    String linked = chartLinkIn(ann.run("plot 1").text());
    String unlinked = chartLinkIn(ann.run("plot 2").text());
    contents(ann.artifacts(), linked);

    advance(Duration.ofMinutes(61));
    sandboxes.sweep();
    assertThat(contents(ann.artifacts(), linked)).isEqualTo("![chart](plot1)");
    assertThat(contents(ann.artifacts(), unlinked)).endsWith("not available)");
    advance(Duration.ofDays(30));
    sandboxes.sweep();
    assertThat(contents(ann.artifacts(), linked)).endsWith("not available)");
  }

  @Test
  void should_refuse_a_file_over_the_quota_and_make_room_for_a_smaller_one() {
    Sandbox ann = open(builder -> builder.artifactBytes(10)).get(id("ann"));
    ann.files().write("big.bin", new byte[11]);
    IntStream.range(0, 3).forEach(i -> ann.files().write(i + ".bin", new byte[4]));
    Artifacts artifacts = ann.artifacts();
    Artifact usedAgain = artifacts.keep("0.bin");
    Artifact oldest = artifacts.keep("1.bin");
    artifacts.keep("0.bin");
    artifacts.keep("2.bin");

    assertThatThrownBy(() -> artifacts.keep("big.bin"))
        .hasFieldOrPropertyWithValue("reason", Reason.TOO_LARGE)
        .hasMessageContaining("10 B", "artifactBytes");
    assertThat(artifacts.find(oldest.id())).isEmpty();
    assertThat(artifacts.find(usedAgain.id())).isPresent();
    assertThat(artifacts.rewriteLinks("[](big.bin) [](0.bin) [](1.bin) [](2.bin)", Artifact::name))
        .isEqualTo(
            "big.bin (too large to download) [0.bin](0.bin) [1.bin](1.bin) 2.bin (too large to download)");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "a.xlsx; a.xlsx; application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "Übersicht #1.PNG; Übersicht #1.PNG; image/png",
        "a.png#.html; a.png#.html; text/html",
        "a.svg; a.svg; image/svg+xml",
        "a.webp; a.webp; image/webp",
        "png; png; application/octet-stream",
        "'a\r\nb\".odd'; a__b_.odd; application/octet-stream",
        "..\\a\u202efdp.bat; .._a_fdp.bat; application/octet-stream"
      })
  void should_give_a_safe_name_and_take_the_type_from_it(String path, String name, String type) {
    Sandbox ann = open().get(id("ann"));
    ann.files().write(path, "<script>");

    assertThat(ann.artifacts().keep(path))
        .extracting(Artifact::name, Artifact::mediaType)
        .containsExactly(name, type);
  }

  @Test
  void should_keep_nothing_for_an_answer_that_began_before_a_deletion() {
    SandboxRegistry sandboxes = open();
    Sandbox ann = sandboxes.get(id("ann"));
    Artifacts.Rewriter late = ann.artifacts().rewriter(Artifact::id);
    sandboxes.delete(id("ann"));
    ann.run("write 1");

    assertThat(late.append("[](out/report.csv)")).isEqualTo("report.csv (not available now)");
  }

  @Test
  void should_refuse_what_is_no_file_of_the_workspace() {
    Artifacts artifacts = open().get(id("ann")).artifacts();

    assertThatThrownBy(() -> artifacts.keep("none.csv"))
        .hasFieldOrPropertyWithValue("reason", Reason.NOT_FOUND);
    assertThatThrownBy(() -> artifacts.keep("../up.csv"))
        .hasFieldOrPropertyWithValue("reason", Reason.INVALID_PATH);
    assertThat(runtime.liveSandboxes()).isZero();
  }

  @Test
  void should_serve_an_id_that_only_has_equals_and_a_sandbox_from_open() {
    SandboxRegistry sandboxes = open();
    ChatMemoryId odd = id(new Object());
    try (Sandbox owned = sandboxes.open()) {
      for (Sandbox sandbox : new Sandbox[] {sandboxes.get(odd), owned}) {
        sandbox.run("write 1");
        assertThat(contents(sandbox.artifacts(), "[a](out/report.csv)")).isEqualTo("[a](write1)");
      }
    }
    String kept = sandboxes.get(odd).artifacts().keep("out/report.csv").id();

    assertThat(sandboxes.get(id(new Object())).artifacts().find(kept)).isEmpty();
    sandboxes.delete(odd);
    assertThat(sandboxes.get(odd).artifacts().find(kept)).isEmpty();
  }

  @Test
  void should_reach_the_files_of_a_sub_agent_that_has_its_own_sandbox() {
    SandboxRegistry sandboxes = open();
    Sandbox writer = sandboxes.registry.conversation(id("ann"), "Writer", Map.of());
    Sandbox editor = sandboxes.registry.conversation(id("ann"), "Editor", Map.of());
    Sandbox ann = sandboxes.get(id("ann"));
    String answer = "[a](out/report.csv)";
    writer.run("write 1");
    editor.run("write 2");

    assertThat(contents(ann.artifacts(), answer)).isEqualTo("[a](write2)");
    assertThat(
            ann.artifacts()
                .find(writer.artifacts().keep("out/report.csv").id())
                .orElseThrow()
                .open())
        .hasContent("write 1");
    ann.run("write 3");
    assertThat(contents(ann.artifacts(), answer)).isEqualTo("[a](write3)");
  }

  @Test
  void should_prefer_what_the_application_has_written_since_a_run_wrote_that_name() {
    SandboxRegistry sandboxes = open();
    Sandbox ann = sandboxes.get(id("ann"));
    CodeInterpreter.builder()
        .registry(sandboxes)
        .scope(CodeInterpreter.Scope.RUN)
        .build()
        .runPython("write 1", ContractFixture.contextOf("ann"));
    assertThat(ann.artifacts().keep("out/report.csv").open()).hasContent("write 1");

    ann.files().write("out/report.csv", "corrected");

    assertThat(ann.artifacts().keep("out/report.csv").open()).hasContent("corrected");
  }

  @Test
  void should_say_that_a_file_of_a_run_was_over_its_output_bytes() {
    runtime.when("fill", cell -> cell.writeFile("big.bin", new byte[2 << 20]));
    SandboxRegistry sandboxes =
        open(builder -> builder.spec(SandboxSpec.builder().outputBytes(1 << 20).build()));
    CodeInterpreter.builder()
        .registry(sandboxes)
        .scope(CodeInterpreter.Scope.RUN)
        .build()
        .runPython("fill", ContractFixture.contextOf("ann"));

    assertThat(contents(sandboxes.get(id("ann")).artifacts(), "[big.bin](big.bin)"))
        .isEqualTo("big.bin (too large to download)");
  }
}
