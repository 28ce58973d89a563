package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.journal.JournalEntry.Kind.CUT;
import static dev.langchain4j.sandbox.journal.JournalEntry.Kind.EXECUTION;
import static dev.langchain4j.sandbox.journal.JournalEntry.Kind.UPLOAD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.journal.Journal;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.sandbox.journal.Replay;
import dev.langchain4j.sandbox.store.JournalStore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Who pays when a journal outgrows a bound, and how the cut is marked. */
class JournalBoundsTest extends Stage {
  private SandboxRegistry inMemory(long maxBytes) {
    return open(
        builder ->
            builder
                .evictionProtection(Duration.ZERO)
                .journalStore(JournalStore.inMemory(maxBytes)));
  }

  private static void assertMarked(Journal journal, String reason) {
    assertThat(journal.entries())
        .filteredOn(entry -> entry.kind() == CUT)
        .singleElement()
        .satisfies(cut -> assertThat(cut.detail()).contains(reason));
    assertThat(journal.toNotebook()).contains(reason);
    Replay replay = journal.replay();
    assertThat(replay.partial()).isTrue();
    assertThat(replay.missingInputs()).anyMatch(input -> input.contains(reason));
  }

  @Test
  void should_trim_the_loud_journals_and_leave_a_quiet_one_whole() {
    SandboxRegistry registry = inMemory(64_000);
    registry.get(id("quiet")).run("get");

    IntStream.range(0, 400).forEach(i -> registry.get(id("loud " + i % 4)).run("set " + i));

    Journal quiet = registry.get(id("quiet")).journal();
    assertThat(quiet.entries()).extracting(JournalEntry::kind).containsExactly(EXECUTION);
    assertThat(quiet.replay().partial()).isFalse();
    Journal loud = registry.get(id("loud 3")).journal();
    assertThat(loud.entries().get(0).kind()).isEqualTo(CUT);
    assertThat(loud.executions()).last().extracting(Execution::code).isEqualTo("set 399");
    assertMarked(loud, "the journal in memory was full");
  }

  @Test
  void should_drop_large_content_before_any_entry() {
    runtime.when("draw", cell -> cell.chart("bar", new byte[300_000]));
    SandboxRegistry registry = inMemory(1 << 20);
    registry.get(id("quiet")).run("get");
    Sandbox sandbox = registry.get(id("loud"));
    sandbox.run("set 1");
    String drawn = sandbox.run("draw").id();

    IntStream.range(0, 3).forEach(i -> sandbox.files().write("f" + i, new byte[300_000]));
    sandbox.files().write("over the bound", new byte[1 << 20]);

    assertThat(registry.get(id("quiet")).journal().executions()).hasSize(1);
    assertThat(sandbox.journal().entries())
        .extracting(JournalEntry::kind)
        .containsExactly(EXECUTION, EXECUTION, UPLOAD, UPLOAD, UPLOAD, UPLOAD);
    Execution stripped = sandbox.journal().execution(drawn).orElseThrow();
    assertThat(stripped.status()).isEqualTo(Execution.Status.OK);
    assertThat(stripped.outputs()).extracting(Output::kind).containsExactly(Output.Kind.CUT);
    assertThat(sandbox.journal().toNotebook()).contains("The cell's outputs were dropped");
    assertThat(sandbox.journal().replay().missingInputs()).containsExactly("f0", "over the bound");
  }

  @Test
  void should_mark_an_entry_that_is_too_large_even_without_its_outputs() {
    Sandbox sandbox = inMemory(10_000).get(id("a"));
    sandbox.run("get");
    sandbox.run("set " + "x".repeat(20_000));

    assertThat(sandbox.journal().entries())
        .extracting(JournalEntry::kind)
        .startsWith(EXECUTION, CUT);
  }

  @Test
  void should_drop_a_script_before_any_entry_and_leave_the_mark_to_its_charts() throws IOException {
    JournalStore store = JournalStore.inMemory(200_000);
    String script = "{\"kind\":\"SCRIPT\",\"gzip\":\"%s\"}".formatted("A".repeat(150_000));
    List<Integer> sizes = new ArrayList<>();

    store.append("a", new byte[1]);
    store.append("a", script.getBytes(UTF_8));
    store.append("a", new byte[60_000]);

    store.read("a", record -> sizes.add(record.length));
    assertThat(sizes).containsExactly(1, 60_000);
  }

  @Test
  void should_make_room_for_new_conversations_and_mark_the_old_ones() {
    SandboxRegistry registry = inMemory(64_000);

    IntStream.range(0, 150).forEach(i -> registry.get(id(i)).run("get"));

    assertThat(registry.get(id(149)).journal().executions()).hasSize(1);
    assertThat(registry.get(id(0)).journal().executions()).isEmpty();
    assertMarked(registry.get(id(0)).journal(), "the journal in memory was full");
    registry.delete(id(0));
    assertThat(registry.get(id(0)).journal().entries()).isEmpty();
  }

  @Test
  void should_mark_what_is_beyond_the_reading_bound_and_still_find_it_by_id(@TempDir Path folder) {
    Sandbox sandbox =
        open(builder -> builder.journalStore(JournalStore.inFolder(folder))).get(id("a"));
    String first = sandbox.run("set 1").id();

    IntStream.range(0, 6).forEach(i -> sandbox.files().write("f", new byte[4 << 20]));

    assertMarked(sandbox.journal(), "newest 32 MiB");
    assertThat(sandbox.journal().execution(first)).map(Execution::code).contains("set 1");
  }
}
