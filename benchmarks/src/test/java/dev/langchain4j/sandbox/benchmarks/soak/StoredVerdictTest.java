package dev.langchain4j.sandbox.benchmarks.soak;

import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.DELETED_DATA_THAT_RETURNED;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.UNANNOUNCED_LOSSES;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.WRONG_ANSWERS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.store.SandboxStore;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The soak with a store can fail, too. In the answers here, {@code @} stands for the secret. */
class StoredVerdictTest {
  private final Findings findings = new Findings(new PrintStream(OutputStream.nullOutputStream()));
  private final StoredConversation conversation =
      new StoredConversation("alice", findings, new Events());
  private final AtomicBoolean killed = new AtomicBoolean();

  @BeforeEach
  void runACellAnUploadAndACell() {
    answer("1 none none");
    conversation.nextUpload(killed::get);
    conversation.uploadEnded(Reply.of(0, Reply.OK, ""));
    answer("3 @1 @1 @2");
  }

  private void answer(String line, String... notes) {
    conversation.nextCell(killed::get);
    String stdout = line.replace("@", conversation.secret() + ":") + "\n";
    conversation.cellEnded(new Reply(0, Reply.OK, stdout, notes.length > 0, List.of(notes)));
  }

  private List<Findings.Kind> found() {
    return Arrays.stream(Findings.Kind.values()).filter(kind -> findings.count(kind) > 0).toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          false | 4 @3 @3 @2       |                      |
          false | 4 @3 @3 @2       | restored             |
          false | 4 @3 @3 @2       | Work was lost.       | WRONG_ANSWERS
          false | 4 theirs:3 @3 @2 |                      | WRONG_ANSWERS
          false | 4 @4 @4 @2       |                      | WRONG_ANSWERS
          false | 4 @3 @3 empty    |                      | WRONG_ANSWERS
          false | 4 @3 @3 @1 @2    |                      | WRONG_ANSWERS
          false | 4 @1 @1 @2       |                      | WRONG_ANSWERS
          false | 4 @1 @1 @2       | step 3.              | LOSSES_WITH_NO_CRASH
          true  | 4 @1 @1 @2       |                      | UNANNOUNCED_LOSSES
          true  | 4 @1 @1 @2       | restored             | UNANNOUNCED_LOSSES
          true  | 4 @1 @1 @2       | step 3.              |
          true  | 4 @1 @1          | step 3.              | UNANNOUNCED_LOSSES
          true  | 4 @1 @1          | step 3. upload-2.txt |
          true  | 4 none none      |                      | UNANNOUNCED_LOSSES
          true  | 4 none none      | all is gone          |
          """)
  void should_judge_an_answer(boolean afterKill, String line, String note, Findings.Kind verdict) {
    killed.set(afterKill);

    answer(line, note == null ? new String[0] : new String[] {note});

    assertThat(found()).isEqualTo(verdict == null ? List.of() : List.of(verdict));
  }

  @Test
  void should_let_a_crash_excuse_only_one_loss() {
    conversation.crashBegins();
    conversation.crashEnded();
    answer("4 @1 @3 @2", "step 3.");
    assertThat(found()).isEmpty();

    answer("5 @1 @4 @2");

    assertThat(found()).containsExactly(WRONG_ANSWERS);
  }

  @Test
  void should_not_let_an_unanswered_cell_that_left_no_mark_excuse_silence() {
    conversation.nextCell(killed::get);
    killed.set(true);
    conversation.cellEnded(Reply.of(0, Reply.UNANSWERED, ""));

    answer("5 @1 @1 @2");

    assertThat(found()).containsExactly(UNANNOUNCED_LOSSES);
  }

  @Test
  void should_find_deleted_data_in_an_answer() {
    String deleted = conversation.secret();
    conversation.deleted();

    answer("4 none none " + deleted + ":2");

    assertThat(found()).containsExactly(DELETED_DATA_THAT_RETURNED);
  }

  @Test
  void should_find_deleted_data_in_the_store(@TempDir Path folder) throws IOException {
    SandboxStore store = SandboxStore.inFolder(folder);
    try (SandboxRegistry registry =
        SandboxRegistry.builder()
            .runtime(FakeRuntime.create())
            .application(Application.NAME)
            .store(store)
            .build()) {
      registry.get(ChatMemoryId.of("alice")).run(conversation.nextCell(killed::get));
    }
    StoreInspector inspector = new StoreInspector(store, findings);
    assertThat(inspector.inspect(conversation)).isTrue();

    conversation.deleted();

    assertThat(inspector.inspect(conversation)).isFalse();
    assertThat(found()).containsExactly(DELETED_DATA_THAT_RETURNED);
  }
}
