package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.journal.Journal;
import dev.langchain4j.sandbox.journal.Replay;
import dev.langchain4j.sandbox.store.JournalStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JournalTest extends Stage {
  @TempDir Path folder;

  private Sandbox inFolder() {
    return open(builder -> builder.journalStore(JournalStore.inFolder(folder)))
        .get(id("alice@example.com"));
  }

  private Path file() throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.findFirst().orElseThrow();
    }
  }

  @Test
  void should_record_all_that_happened_and_fetch_a_chart_after_a_restart() throws IOException {
    runtime.when(
        "draw",
        cell ->
            cell.print("drawn")
                .chart("bar", new byte[] {1, 2})
                .writeFile("c.png", new byte[3])
                .fail("E", "m"));
    Sandbox sandbox = inFolder();
    sandbox.files().write("in.csv", "a");
    sandbox.setVariable("v", 1);
    Execution drawn = sandbox.run("```python\ndraw\n```");
    sandbox.files().delete("in.csv");
    sandbox.reset();

    Journal journal = inFolder().journal();

    assertThat(journal.entries())
        .extracting(entry -> entry.kind() + " " + entry.subject() + entry.detail())
        .containsExactly(
            "UPLOAD in.csv1 bytes",
            "VARIABLE v1 bytes",
            "EXECUTION ",
            "DELETION in.csv",
            "END RESET");
    Execution fetched = journal.execution(drawn.id()).orElseThrow();
    assertThat(
            List.of(
                fetched.code(),
                fetched.executedCode(),
                fetched.text(),
                fetched.duration(),
                fetched.status()))
        .containsExactly(
            "```python\ndraw\n```",
            "draw\n",
            drawn.text(),
            drawn.duration(),
            Execution.Status.ERROR);
    assertThat(fetched.images().get(0).bytes()).containsExactly(1, 2);
    assertThat(file().getFileName().toString()).matches("[0-9a-f]{40}\\.jsonl");
    assertThat(
            open(builder -> builder.journalStore(JournalStore.inFolder(folder)))
                .get(id("bob"))
                .journal()
                .execution(drawn.id()))
        .isEmpty();
  }

  @Test
  void should_lose_only_a_torn_line_and_show_its_cell_as_lost() throws IOException {
    Sandbox sandbox = inFolder();
    sandbox.run("set 1");
    sandbox.run("set 🙂");
    byte[] whole = Files.readAllBytes(file());
    Files.write(file(), Arrays.copyOf(whole, whole.length - 30));

    sandbox.run("get");

    assertThat(sandbox.journal().executions())
        .extracting(execution -> execution.code() + " " + execution.status())
        .containsExactly("set 1 OK", "set 🙂 LOST", "get OK");
  }

  @Test
  void should_refuse_a_newer_format() throws IOException {
    Sandbox sandbox = inFolder();
    sandbox.run("get");
    Files.writeString(file(), "{\"version\":3}\n", StandardOpenOption.APPEND);

    assertThat(failure(Reason.UNSUPPORTED, () -> sandbox.journal().entries()))
        .contains("version 3");
  }

  @Test
  void should_bound_memory_and_keep_a_quiet_conversation() {
    SandboxRegistry registry = open(builder -> builder.journalStore(JournalStore.inMemory(20_000)));
    registry.get(id("quiet")).run("get");
    IntStream.range(0, 500).forEach(i -> registry.get(id("loud")).run("set " + i));

    assertThat(registry.get(id("quiet")).journal().executions()).hasSize(1);
    assertThat(registry.get(id("loud")).journal().executions())
        .hasSizeBetween(10, 50)
        .last()
        .extracting(Execution::code)
        .isEqualTo("set 499");
  }

  @Test
  void should_delete_a_busy_conversations_journal() {
    SandboxRegistry registry = open(builder -> builder.journalStore(JournalStore.inFolder(folder)));
    CompletableFuture<Execution> running = block(registry.get(id("a")));

    registry.delete(id("a"));

    assertThat(running.join().status()).isEqualTo(Execution.Status.INTERRUPTED);
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void should_expire_only_the_journals_that_no_memory_id_leads_to() {
    for (JournalStore store :
        List.of(JournalStore.inFolder(folder), JournalStore.inMemory(1 << 20))) {
      now.set(Instant.now());
      SandboxRegistry registry = open(builder -> builder.journalStore(store));
      CodeInterpreter.builder()
          .registry(registry)
          .scope(CodeInterpreter.Scope.RUN)
          .build()
          .runPython("get", contextOf("default"));
      Sandbox opened = registry.open();
      opened.run("get");
      registry.get(id("a")).run("get");

      advance(Duration.ofDays(29));
      registry.sweep();
      assertThat(opened.journal().executions()).hasSize(1);
      opened.close();
      advance(Duration.ofDays(2));
      registry.sweep();

      assertThat(opened.journal().executions()).isEmpty();
      assertThat(registry.get(id("a")).journal().executions()).hasSize(1);
    }
    assertThat(folder.toFile().list()).hasSize(1);
  }

  @Test
  void should_delete_the_journal_of_a_closed_sandbox() {
    Sandbox sandbox = open(builder -> builder.journalStore(JournalStore.inFolder(folder))).open();
    sandbox.run("get");
    sandbox.close();
    assertThat(folder).isNotEmptyDirectory();

    sandbox.journal().delete();

    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void should_record_nothing_while_it_is_off_and_still_restore_and_delete() {
    UnaryOperator<SandboxRegistry.Builder> stored =
        builder -> builder.application("a").store(SandboxStore.inFolder(folder));
    try (SandboxRegistry before = open(stored)) {
      before.get(id("earlier")).run("get");
    }
    SandboxRegistry registry = open(builder -> stored.apply(builder).journal(false));
    Sandbox sandbox = registry.get(id("a"));

    sandbox.files().write("f", "content");
    sandbox.run("set 1");
    registry.evict(id("a"));
    registry.delete(id("earlier"));

    assertThat(sandbox.run("get").stdout()).isEqualTo("1\n");
    assertThat(folder.resolve("journal")).isEmptyDirectory();
    assertThat(failure(Reason.UNSUPPORTED, () -> sandbox.journal().entries()))
        .contains("switched off");
    failure(Reason.UNSUPPORTED, () -> sandbox.journal().execution("any"));
    failure(Reason.UNSUPPORTED, () -> sandbox.journal().replay());
  }

  @Test
  void should_replay_and_report_what_differs() {
    AtomicInteger dice = new AtomicInteger();
    runtime
        .when("dice", cell -> cell.print("" + dice.incrementAndGet()))
        .when("cat", cell -> cell.print(new String(cell.file("f").orElseThrow(), UTF_8)));
    Sandbox sandbox = open().get(id("a"));
    sandbox.files().write("f", "content");
    sandbox.files().write("large", new byte[5 << 20]);
    sandbox.setVariable("x", 5);
    Stream.of("cat", "get", "dice").forEach(sandbox::run);
    sandbox.reset();
    sandbox.run("get");

    Replay replay = sandbox.journal().replay();

    assertThat(replay.executions())
        .extracting(Execution::stdout)
        .containsExactly("content\n", "5\n", "2\n", "nothing\n");
    assertThat(replay.differences())
        .extracting(difference -> difference.recorded().stdout() + difference.replayed().stdout())
        .containsExactly("1\n2\n");
    assertThat(replay.missingInputs()).containsExactly("large");
    assertThat(runtime.liveSandboxes()).isEqualTo(1);
  }
}
