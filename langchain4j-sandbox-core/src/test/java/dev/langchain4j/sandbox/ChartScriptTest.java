package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.approval.Approvals;
import dev.langchain4j.sandbox.approval.Decision;
import dev.langchain4j.sandbox.contract.StoredSample;
import dev.langchain4j.sandbox.journal.Journal;
import dev.langchain4j.sandbox.store.JournalStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The script here only begins as plotly.js does. NotebookIT has the real one. */
class ChartScriptTest extends Stage {
  private static final String PADDING = "é".repeat(150_000);

  @TempDir Path folder;

  private static String page(String code) {
    String version = code.startsWith("plot v") ? code.substring(6) : "0";
    return "<p>ü</p><script>/**\n* plotly.js v4.4.%s\n*/%s</script><script>%s</script>"
        .formatted(version, PADDING, code);
  }

  private static String html(Execution execution) {
    return new String(execution.outputs().get(0).data("text/html").orElseThrow(), UTF_8);
  }

  @BeforeEach
  void plot() {
    runtime.when(
        "plot",
        cell ->
            cell.output(
                Output.of(
                    Output.Kind.DISPLAY,
                    "a chart",
                    Map.of("text/html", page(cell.code()).getBytes(UTF_8)),
                    "chart")));
  }

  private SandboxRegistry instance() {
    return open(
        builder ->
            builder.application(StoredSample.APPLICATION).store(SandboxStore.inFolder(folder)));
  }

  private static CodeInterpreter asking(SandboxRegistry registry) {
    return CodeInterpreter.builder()
        .registry(registry)
        .approvalPolicy(call -> Decision.ask())
        .approvalWait(Duration.ZERO)
        .build();
  }

  private static String approve(CodeInterpreter interpreter, String code) {
    String id =
        interpreter.runPython(code, contextOf("alice")).pendingApproval().orElseThrow().id();
    interpreter.approvals().approve(id);
    return id;
  }

  private String stored(String part) throws IOException {
    StringBuilder all = new StringBuilder();
    try (Stream<Path> files = Files.walk(folder.resolve(part))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        all.append(Files.readString(file));
      }
    }
    return all.toString();
  }

  @Test
  void should_store_the_script_once_and_give_each_page_back_whole() throws IOException {
    List<String> cells = List.of("plot 1", "plot 2", "plot 3");
    for (String code : cells) {
      try (SandboxRegistry registry = instance()) {
        assertThat(html(registry.get(id("a")).run(code))).isEqualTo(page(code));
      }
    }

    Journal journal = instance().get(id("a")).journal();

    assertThat(stored("journal")).containsOnlyOnce("\"SCRIPT\"").hasSizeLessThan(10_000);
    assertThat(journal.executions())
        .map(ChartScriptTest::html)
        .isEqualTo(cells.stream().map(ChartScriptTest::page).toList());
    Execution last = journal.execution(journal.executions().get(2).id()).orElseThrow();
    assertThat(html(last)).isEqualTo(page("plot 3"));
    assertThat(journal.toNotebook()).containsOnlyOnce("plotly.js v").contains("plot 3</script>");
    assertThat(journal.replay().executions()).map(ChartScriptTest::html).contains(page("plot 3"));
  }

  @Test
  void should_store_the_script_again_after_another_instance_deleted_the_journal() {
    Sandbox sandbox = instance().get(id("a"));
    sandbox.run("plot 1");
    instance().get(id("a")).journal().delete();

    sandbox.run("plot 2");

    assertThat(instance().get(id("a")).journal().executions())
        .map(ChartScriptTest::html)
        .containsExactly(page("plot 2"));
  }

  @Test
  void should_link_to_a_script_that_is_gone_and_say_so() {
    JournalStore tooSmall = JournalStore.inMemory(1000);
    Sandbox sandbox = open(builder -> builder.journalStore(tooSmall)).get(id("a"));
    String cell = sandbox.run("plot 1").id();

    Execution elsewhere =
        open(builder -> builder.journalStore(tooSmall))
            .get(id("a"))
            .journal()
            .execution(cell)
            .orElseThrow();

    assertThat(html(sandbox.journal().execution(cell).orElseThrow())).isEqualTo(page("plot 1"));
    assertThat(html(elsewhere))
        .isEqualTo(
            "<p>ü</p><script></script><script charset=\"utf-8\""
                + " src=\"https://cdn.plot.ly/plotly-4.4.0.min.js\"></script><script>plot 1</script>");
    assertThat(elsewhere.text()).contains("loads it from plotly's CDN");
  }

  @Test
  void should_hold_only_a_few_different_scripts_for_one_read() {
    Sandbox sandbox = open().get(id("a"));
    IntStream.range(0, 5).forEach(version -> sandbox.run("plot v" + version));

    List<Execution> all = sandbox.journal().executions();

    assertThat(all)
        .map(cell -> html(cell).contains(PADDING))
        .containsExactly(true, true, true, true, false);
    assertThat(html(sandbox.journal().execution(all.get(4).id()).orElseThrow()))
        .isEqualTo(page("plot v4"));
  }

  @Test
  void should_keep_the_script_out_of_an_approvals_outcome() throws IOException {
    String request = approve(asking(instance()), "plot 1");

    assertThat(stored("approvals")).hasSizeLessThan(10_000);
    assertThat(asking(instance()).approvals().find(request).flatMap(ApprovalRequest::execution))
        .map(ChartScriptTest::html)
        .contains(page("plot 1"));
  }

  @Test
  void should_keep_an_outcomes_page_whole_when_the_journal_is_off() {
    CodeInterpreter interpreter =
        asking(
            open(
                builder ->
                    builder.application("a").store(SandboxStore.inFolder(folder)).journal(false)));

    String request = approve(interpreter, "plot 1");

    assertThat(interpreter.approvals().find(request).flatMap(ApprovalRequest::execution))
        .map(ChartScriptTest::html)
        .contains(page("plot 1"));
  }

  @Test
  void should_add_charts_to_a_journal_of_the_first_format() throws IOException {
    now.set(StoredSample.copyTo(folder));
    JournalStore journals = JournalStore.inFolder(folder.resolve("journal"));
    open(builder -> builder.application(StoredSample.APPLICATION).journalStore(journals))
        .get(id("alice"))
        .run("plot 1");

    List<Execution> all = instance().get(id("alice")).journal().executions();

    assertThat(all).extracting(Execution::stdout).containsExactly("42\n", "approved\n", "");
    assertThat(html(all.get(2))).isEqualTo(page("plot 1"));
  }

  /** Every later release must open this store. Add to it; never change what is there. */
  @Test
  void should_open_the_second_formats_journal_and_outcome() throws IOException {
    now.set(StoredSample.copyTo(folder, "v2"));
    Approvals approvals = asking(instance()).approvals();

    assertThat(
            approvals
                .find("9e48c47a07c98ba3a7c243b26f01cc701fa26472-3624c02e714541329f8ddb537d273bde")
                .flatMap(ApprovalRequest::execution))
        .map(ChartScriptTest::html)
        .contains(page("plot 2"));
    assertThat(instance().get(id("alice")).journal().executions())
        .map(ChartScriptTest::html)
        .containsExactly(page("plot 1"), page("plot 2"));
  }
}
