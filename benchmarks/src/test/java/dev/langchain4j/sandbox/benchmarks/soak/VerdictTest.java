package dev.langchain4j.sandbox.benchmarks.soak;

import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.UNANNOUNCED_LOSSES;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.WRONG_ANSWERS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A soak that passes means something only if it can fail. */
class VerdictTest {
  private final Findings findings = new Findings(new PrintStream(OutputStream.nullOutputStream()));
  private final Conversation conversation = new Conversation("alice", "mine", findings);

  @BeforeEach
  void answerTwoCells() {
    answer("1 none none", false);
    answer("2 mine:1 mine:1", false);
  }

  private void answer(String line, boolean stateLost) {
    conversation.nextCell();
    conversation.answered(line + "\n", stateLost);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "3 theirs:2 mine:2",
        "3 none theirs:2",
        "3 mine:3 mine:3",
        "3 mine:1 mine:1",
        "2 mine:2 mine:2",
        ""
      })
  void should_find_a_strangers_state_and_a_cell_that_ran_twice_or_never(String line) {
    answer(line, false);

    assertThat(findings.count(WRONG_ANSWERS)).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"3 none none", "3 none mine:2", "3 mine:2 none"})
  void should_find_an_unannounced_loss(String line) {
    answer(line, false);

    assertThat(findings.count(UNANNOUNCED_LOSSES)).isOne();
  }

  @Test
  void should_let_an_announcement_excuse_only_one_loss() {
    conversation.nextCell();
    conversation.brokeOff(true);
    answer("4 none mine:3", false);
    answer("5 none none", true);
    assertThat(findings.isEmpty()).isTrue();

    answer("6 none none", false);
    assertThat(findings.count(UNANNOUNCED_LOSSES)).isOne();
  }

  @Test
  void should_find_a_false_announcement() {
    answer("3 mine:2 mine:2", true);

    assertThat(findings.count(WRONG_ANSWERS)).isOne();
  }

  @Test
  void should_tell_a_growing_heap_from_one_that_dips() {
    HeapTrend growing = new HeapTrend();
    HeapTrend dipping = new HeapTrend();
    LongStream.range(0, 40).forEach(i -> growing.add(20_000_000 + i * 100_000));
    LongStream.range(0, 40).forEach(i -> dipping.add(i % 14 == 0 ? 10_000_000 : 20_000_000));

    assertThat(growing.isFlat()).isFalse();
    assertThat(dipping.isFlat()).isTrue();
  }

  @Test
  void should_refuse_an_engine_that_the_soak_did_not_start(@TempDir Path folder) {
    assertThatThrownBy(() -> new PrivateEngine(folder.resolve("engine"), folder))
        .hasMessageContaining("an engine of its own");
  }
}
