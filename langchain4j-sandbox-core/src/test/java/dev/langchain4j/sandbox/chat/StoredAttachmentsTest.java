package dev.langchain4j.sandbox.chat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.contract.WatchedStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Attachments that wait in a store, since no code has run yet. */
class StoredAttachmentsTest extends ChatFixture {
  @TempDir Path folder;

  private Assistant restart() {
    sandboxes.close();
    return anotherInstance();
  }

  private Assistant anotherInstance() {
    sandboxes = open(builder -> builder.store(SandboxStore.inFolder(folder)));
    return assistant();
  }

  private List<Path> records() throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(path -> path.getFileName().toString().startsWith("attachment-")).toList();
    }
  }

  @Test
  void should_outlive_a_restart_and_then_be_an_ordinary_file() throws IOException {
    ask(restart(), "Look", file("a.txt", "one"));
    assertThat(runtime.liveSandboxes()).isZero();

    assertThat(run(restart(), "cat a.txt", "edit a.txt").get(0)).isEqualTo("<one>");
    assertThat(server.last().json).containsOnlyOnce("uploaded file: a.txt");
    assertThat(records()).isEmpty();

    Assistant assistant = restart();
    ask(assistant, "The original", file("a.txt", "one"));
    assertThat(server.last().text("user")).contains("uploaded file: a-2.txt");
    assertThat(run(assistant, "cat a.txt", "cat a-2.txt"))
        .satisfiesExactly(
            first -> assertThat(first).startsWith("<edited>"),
            second -> assertThat(second).isEqualTo("<one>"));
  }

  @Test
  void should_reach_a_sandbox_that_another_instance_has() {
    Assistant first = restart();
    run(first, "cat a.txt");
    ask(anotherInstance(), "Look", file("a.txt", "one"));

    assertThat(run(first, "cat a.txt").get(0)).startsWith("<one>");
  }

  @Test
  void should_go_with_its_conversation() throws IOException {
    ask(restart(), "Look", file("a.txt", "one"));
    assertThat(records()).hasSize(1);
    Assistant assistant = restart();

    sandboxes.delete(ALICE);

    assertThat(records()).isEmpty();
    assertThat(run(assistant, "cat a.txt")).containsExactly("<missing>");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void should_go_with_its_users_metadata(boolean stored) {
    if (stored) {
      restart();
    }
    CodeInterpreter.Builder labelled = interpreter().metadata(context -> Map.of("user", "ann"));
    ask(assistant(Provider.OPEN_AI, labelled), "Look", file("a.txt", "one"));
    Assistant assistant = stored ? restart() : assistant();

    assertThat(sandboxes.delete("user", "ann")).isOne();

    assertThat(run(assistant, "cat a.txt")).containsExactly("<missing>");
  }

  @Test
  void should_be_saved_when_only_a_listing_brought_it_into_a_sandbox() {
    ask(restart(), "Look", file("a.txt", "one"));
    assertThat(sandboxes.get(ALICE).files().list()).hasSize(1);

    assertThat(run(restart(), "cat a.txt").get(0)).startsWith("<one>");
  }

  @Test
  void should_be_usable_while_the_store_takes_nothing() {
    WatchedStore full =
        new WatchedStore(
            folder,
            (name, record) -> {
              throw new IOException("No space left on device");
            });
    sandboxes = open(builder -> builder.store(full));

    ask(assistant(), "Look", file("a.txt", "one"));

    assertThat(server.last().json).contains("uploaded file: a.txt").doesNotContain("Not in the");
    assertThat(run(assistant(), "cat a.txt").get(0)).startsWith("<one>").contains("saved");
  }

  @Test
  void should_go_after_the_retention() throws IOException {
    ask(restart(), "Look", file("a.txt", "one"));
    now.set(now.get().plus(Duration.ofDays(2)));
    sandboxes.sweep();
    assertThat(records()).hasSize(1);

    now.set(now.get().plus(Duration.ofDays(400)));
    sandboxes.sweep();

    assertThat(records()).isEmpty();
  }

  @Test
  void should_be_copied_by_a_fork() {
    ask(restart(), "Look", file("a.txt", "one"));

    sandboxes.fork(ALICE, ChatMemoryId.of("copy"));

    assertThat(sandboxes.get(ChatMemoryId.of("copy")).files().read("a.txt"))
        .asString(UTF_8)
        .isEqualTo("one");
  }

  @Test
  void should_go_straight_into_a_sandbox_if_the_store_fails() {
    WatchedStore full =
        new WatchedStore(
            folder,
            (name, record) -> {
              if (name.startsWith("attachment-")) {
                throw new IOException("No space left on device");
              }
            });
    sandboxes = open(builder -> builder.store(full));

    ask(assistant(), "Look", file("a.txt", "one"));

    assertThat(runtime.liveSandboxes()).isOne();
    assertThat(run(assistant(), "cat a.txt")).containsExactly("<one>");
  }

  @Test
  void should_keep_a_damaged_record_and_say_that_its_file_is_missing() throws IOException {
    ask(restart(), "Look", file("a.txt", "one"));
    Files.writeString(records().get(0), "sandbox-attachment 1 a.txt\nonx");

    assertThat(run(restart(), "cat a.txt").get(0))
        .startsWith("<missing>")
        .contains("Not in the workspace");
    assertThat(records()).hasSize(1);
  }

  /** The sample of version 1, which every later release must open. */
  @Test
  void should_open_the_stored_format() throws IOException {
    SandboxStore.inFolder(folder)
        .checkpoints()
        .create(
            "d7a9688304511d4f597c468eba558a7750063492",
            "attachment-1924992000000-3-18b7cb099a9ea3f50ba899b5-7692c3ad3540bb803c020b3a",
            "sandbox-attachment 1 a.txt\none".getBytes(UTF_8));

    assertThat(run(restart(), "cat a.txt")).containsExactly("<one>");
  }
}
