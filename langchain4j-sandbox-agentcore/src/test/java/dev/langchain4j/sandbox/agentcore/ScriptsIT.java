package dev.langchain4j.sandbox.agentcore;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** JavaScript and TypeScript, which the service's own kernel runs. */
class ScriptsIT extends ServiceFixture {
  @BeforeEach
  void requireNode() {
    Machine.requireNode();
  }

  @Test
  void should_keep_state_and_share_the_workspace() {
    sandbox.run("open('in.txt', 'w').write('6')");
    sandbox.run(Cell.javascript("const fs = require('fs'), n = +fs.readFileSync('in.txt')"));

    Execution execution =
        sandbox.run(
            Cell.javascript(
                "fs.writeFileSync('out.txt', `${n * 7}`); console.log('🙂'); console.error('e')"));

    assertThat(execution.stdout()).isEqualTo("🙂\n");
    assertThat(execution.stderr()).isEqualTo("e\n");
    assertThat(execution.text()).contains("[new file: out.txt, 2 B]");
    assertThat(sandbox.files().read("out.txt")).asString().isEqualTo("42");
  }

  @Test
  void should_run_typescript() {
    Machine.requireTypeScript();

    Execution execution = sandbox.run(Cell.typescript("const n: number = 42; console.log(n)"));

    assertThat(execution.text()).isEqualTo("42");
  }

  @Test
  void should_return_an_error_after_the_output() {
    Execution execution =
        sandbox.run(Cell.javascript("console.log('before'); throw new RangeError('too far')"));

    assertThat(execution.status()).isEqualTo(Execution.Status.ERROR);
    assertThat(execution.error().orElseThrow().type()).isEqualTo("RangeError");
    assertThat(execution.text()).isEqualTo("before\nRangeError: too far");
  }

  @Test
  void should_end_the_session_to_hold_the_time_limit() {
    sandbox.run("kept = 1");
    ServedSession session = onlySession();

    Execution execution =
        sandbox.run(Cell.javascript("for (;;);").withTimeout(Duration.ofMillis(500)));

    assertThat(execution.status()).isEqualTo(Execution.Status.LOST);
    assertThat(execution.text()).contains("time limit of 500 ms", "(kept)");
    await().until(() -> !session.isReady());
    assertThat(sandbox.run("6 * 7").value()).contains("42");
  }

  @Test
  void should_end_the_session_to_stop_a_cell() {
    sandbox.run("1");
    ServedSession session = onlySession();
    CompletableFuture<Boolean> sent = new CompletableFuture<>();
    service().beforeRequest = request -> sent.complete(true);
    CompletableFuture<Execution> execution =
        inBackground(() -> sandbox.run(Cell.javascript("for (;;);")));
    sent.join();

    assertThat(sandbox.interrupt()).isTrue();

    assertThat(execution.join().text()).contains("the user stopped a JavaScript cell");
    await().until(() -> !session.isReady());
  }

  @Test
  void should_read_images_and_text_from_several_unstructured_results() {
    ObjectNode picture = ServedSession.result("two\n", false);
    picture
        .withArray("content")
        .addObject()
        .put("type", "image")
        .put("mimeType", "image/png")
        .put("data", new byte[] {1, 2, 3});

    Execution execution = runAnsweredWith(List.of(ServedSession.result("one\n", false), picture));

    assertThat(execution.stdout()).isEqualTo("one\ntwo\n");
    assertThat(execution.images().get(0).bytes()).containsExactly(1, 2, 3);
  }

  @Test
  void should_bound_an_endless_stream() {
    ObjectNode megabyte = ServedSession.result("x".repeat(1 << 20), false);

    Execution execution = runAnsweredWith(Collections.nCopies(1024, megabyte));

    assertThat(execution.text()).contains("over 32 MB", "may have run");
    assertThat(sandbox.run("6 * 7").value()).contains("42");
  }

  private Execution runAnsweredWith(List<ObjectNode> results) {
    sandbox.run("1");
    service().results =
        real -> {
          service().results = UnaryOperator.identity();
          return results;
        };
    return sandbox.run(Cell.javascript("1"));
  }
}
