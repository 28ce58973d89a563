package dev.langchain4j.sandbox.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every runtime that runs real code must do. It needs only Python's standard library. */
public abstract class RuntimeContract extends ApplicationCodeContract {
  private static final String SLEEP = "import time\nprint('asleep')\ntime.sleep(600)";

  /** False where the kernel has no packet pipes, so that a shell's two streams may swap places. */
  protected boolean ordersShellStreams() {
    return true;
  }

  @Test
  @Tag(Tiers.ALWAYS)
  void should_keep_state_and_share_one_workspace() {
    python("total = 6 * 7\nopen('n.txt', 'w').write(str(total));");
    shell("mkdir sub; cd sub; export A=1; b=$(cat ../n.txt); f() { echo \"$A$b${PWD##*/}\"; }");

    assertThat(python("total + 1").text()).isEqualTo("43");
    assertThat(shell("f").text()).isEqualTo("142sub");
  }

  @Test
  @Tag(Tiers.ALWAYS)
  void should_keep_conversations_apart() {
    python("secret = 1\nopen('secret.txt', 'w').close()");

    Execution other =
        sandboxes.get(newConversation()).run("import os\nprint(os.listdir())\nsecret");

    assertThat(other.stdout()).isEqualTo("[]\n");
    assertThat(other.error().orElseThrow().type()).isEqualTo("NameError");
  }

  @Test
  @Tag(Tiers.KERNEL)
  @Tag(Tiers.IMAGE)
  void should_report_outputs_in_order() {
    Execution execution =
        sandbox.run(
            "import os, sys\nprint('a')\nprint('b', file=sys.stderr)\nos.system('echo c')\ndisplay(4)\nprint('e')\n'f'");

    assertThat(execution.outputs())
        .extracting(output -> output.kind() + " " + output.text().strip())
        .containsExactly("STDOUT a", "STDERR b", "STDOUT c", "DISPLAY 4", "STDOUT e", "VALUE 'f'");
  }

  @Test
  @Tag(Tiers.KERNEL)
  @Tag(Tiers.IMAGE)
  void should_report_a_shells_streams_and_status() {
    Execution execution =
        sandbox.run(Cell.shell("echo 1; echo 2 >&2; echo 3; echo 4 >&2; (exit 3)"));

    assertThat(execution.stdout()).isEqualTo("1\n3\n");
    assertThat(execution.stderr()).isEqualTo("2\n4\n");
    assertThat(execution.exitCode()).hasValue(3);
    if (ordersShellStreams()) {
      assertThat(execution.text()).isEqualTo("1\n2\n3\n4\n[exit status 3]");
    }
    assertThat(failure(Reason.CELL_FAILED, execution::orThrow)).contains("exit status 3");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "exit 4",
        "set -e; (exit 4); echo unreached",
        "f() { set -e; (exit 4); echo unreached; }; f",
        "exec >/dev/null 2>&1; (exit 4)",
        "cat; (exit 4)"
      })
  void should_keep_the_shells_state_through(String command) {
    shell("mkdir \"a'b\"; cd \"a'b\"; kept='x\ny'; g() { echo \"$kept ${PWD##*/}\"; }");

    assertThat(shell(command).text()).isEqualTo("[exit status 4]");
    assertThat(shell("false; g").text()).isEqualTo("x\ny a'b");
  }

  @Test
  void should_survive_a_shell_syntax_error() {
    shell("kept=1");

    assertThat(statusOf(shell("echo 'unclosed"))).isEqualTo(Execution.Status.ERROR);
    assertThat(shell("\uFEFFcd .\r\necho $kept\r\n").text()).isEqualTo("1");
    assertThat(shell("for i in 1 2; do\\n  echo $i\\ndone").text()).isEqualTo("1\n2");
  }

  @Test
  @Tag(Tiers.IMAGE)
  void should_return_errors_as_text() {
    CodeResult result = python("def f():\n    return 1 / 0\nf()");

    assertThat(result.text())
        .contains("return 1 / 0")
        .endsWith("ZeroDivisionError: division by zero")
        .doesNotContain("sandbox_guest");
    assertThat(result.execution().orElseThrow().error().orElseThrow().message())
        .isEqualTo("division by zero");
    assertThat(python("x = 1").text()).contains("printed nothing");
  }

  @Test
  @Tag(Tiers.IMAGE)
  void should_move_variables_as_json() {
    String awkward = "'\"\n\\ 🙂 \"\"\"; import os";
    sandbox.setVariable("data", Map.of("text", awkward, "numbers", List.of(1, 2)));
    sandbox.run("out = [data['text'], sum(data['numbers'])]").orThrow();

    assertThat(sandbox.getVariable("out", Object.class)).isEqualTo(List.of(awkward, 3));
    assertThat(sandbox.variables())
        .extracting(v -> v.name() + " " + v.type() + " " + v.shape())
        .containsExactlyInAnyOrder("data dict [2]", "out list [2]");
    failure(Reason.NOT_FOUND, () -> sandbox.getVariableJson("missing"));
    failure(Reason.CELL_FAILED, () -> sandbox.setVariableJson("a; b", "1"));
    failure(Reason.CELL_FAILED, () -> sandbox.setVariableJson("a", "{"));
  }

  @Test
  @Tag(Tiers.KERNEL)
  void should_keep_variables_through_a_timeout() {
    sandbox.run("kept = 5");
    sandbox.run(Cell.shell("kept=6"));

    for (Cell cell :
        List.of(Cell.python("while True: pass"), Cell.shell("while true; do sleep 100; done"))) {
      Execution execution = sandbox.run(cell.withTimeout(Duration.ofMillis(500)));
      assertThat(execution.status()).isEqualTo(Execution.Status.TIMED_OUT);
      assertThat(execution.text()).contains("time limit of 500 ms", "Variables and files are kept");
    }
    assertThat(python("kept").text()).isEqualTo("5");
    assertThat(shell("echo $kept").text()).isEqualTo("6");
  }

  @Test
  @Tag(Tiers.KERNEL)
  void should_keep_the_shells_variables_when_its_command_misses_the_interrupt() {
    sandbox.run(Cell.shell("kept=6"));
    CompletableFuture<Execution> running =
        begin(sandbox, Cell.shell("(trap '' INT; echo asleep; exec sleep 600); touch went-on"));

    sandbox.interrupt();

    assertThat(running.join().status()).isEqualTo(Execution.Status.INTERRUPTED);
    assertThat(running.join().stateLost()).isFalse();
    assertThat(shell("echo $kept; ls").text()).isEqualTo("6");
  }

  @Test
  @Tag(Tiers.KERNEL)
  void should_kill_a_shell_that_ignores_the_interrupt_and_say_so() {
    CompletableFuture<Execution> running =
        begin(sandbox, Cell.shell("trap '' INT; echo asleep; while true; do sleep 600; done"));

    sandbox.interrupt();

    assertThat(running.join().text()).contains("The shell process did not stop when asked");
    assertThat(sandbox.run(Cell.shell("echo again")).stdout()).isEqualTo("again\n");
  }

  @Test
  @Tag(Tiers.KERNEL)
  void should_kill_a_cells_children_with_it_and_spare_earlier_ones() {
    sandbox
        .run(
            "import subprocess\ndef sleeper(): return subprocess.Popen(['sleep', '600'], start_new_session=True)\nolder = sleeper()")
        .orThrow();
    Cell waiting = Cell.python("newer = sleeper()\nprint('started')\nnewer.wait()");

    // On a busy machine the limit can come before the child has started.
    await()
        .until(
            () ->
                sandbox
                    .run(waiting.withTimeout(Duration.ofSeconds(1)))
                    .stdout()
                    .contains("started"));

    assertThat(python("older.poll(), newer.wait(5)").text()).isEqualTo("(None, -9)");
  }

  @Test
  @Tag(Tiers.KERNEL)
  void should_say_what_a_crash_took() {
    python("frame = 1\nopen('kept.txt', 'w').close()");

    CodeResult crash = python("import os\nprint('last words')\nos.abort()");

    assertThat(statusOf(crash)).isEqualTo(Execution.Status.CRASHED);
    assertThat(crash.text())
        .contains("last words", "signal 6", "variables (frame) are gone", "Files remain");
    assertThat(python("import os; os.listdir()").text()).isEqualTo("['kept.txt']");
  }

  @Test
  void should_tell_the_model_of_a_crash_that_the_application_saw() {
    python("frame = 1");
    sandbox.run("import os; os._exit(3)");

    assertThat(python("2").text()).contains("exited with status 3", "(frame) are gone");
    assertThat(python("3").text()).isEqualTo("3");
  }

  @Test
  @Tag(Tiers.KERNEL)
  @Tag(Tiers.ACCESS)
  void should_let_nothing_that_code_writes_reach_the_channel() {
    CodeResult result =
        python(
            "import os\nfor fd in range(64):\n    try: os.write(fd, b'\\xff' * 64)\n    except OSError: pass");

    assertThat(statusOf(result)).isEqualTo(Execution.Status.CRASHED);
    assertThat(result.text()).contains("a file descriptor that is not its own");
    assertThat(python("6 * 7").text()).isEqualTo("42");
  }

  @Test
  @Tag(Tiers.TRANSPORT)
  @Tag(Tiers.KERNEL)
  void should_stream_output_and_stop_on_request() {
    sandbox.run("kept = 5");
    assertThat(sandbox.interrupt()).isFalse();
    CompletableFuture<Execution> running = begin(sandbox, Cell.python(SLEEP));

    assertThat(sandbox.interrupt()).isTrue();

    assertThat(running.join().status()).isEqualTo(Execution.Status.INTERRUPTED);
    assertThat(running.join().text()).contains("asleep", "Do not run it again");
    assertThat(python("kept").text()).isEqualTo("5");
  }

  @Test
  @Tag(Tiers.TRANSPORT)
  void should_answer_input_only_through_a_handler() {
    Cell asking = Cell.python("input('City? ') + input('Year? ')");

    assertThat(
            sandbox
                .run(asking.withInputHandler((cell, prompt) -> prompt.toUpperCase(Locale.ROOT)))
                .value())
        .contains("'CITY? YEAR? '");
    assertThat(sandbox.run(asking).error().orElseThrow().type()).isEqualTo("EOFError");
    Execution unanswered =
        sandbox.run(
            asking
                .withTimeout(Duration.ofMillis(500))
                .withInputHandler((cell, prompt) -> new SynchronousQueue<String>().take()));
    assertThat(unanswered.status()).isEqualTo(Execution.Status.TIMED_OUT);
    assertThat(unanswered.stateLost()).isFalse();
  }

  @Test
  @Tag(Tiers.TRANSPORT)
  void should_queue_one_conversation_and_not_another() {
    CompletableFuture<Execution> first = begin(sandbox, Cell.python("order = [1]\n" + SLEEP));
    CompletableFuture<Execution> second = inBackground(() -> sandbox.run("order + [2]"));

    assertThat(sandboxes.get(newConversation()).run("6 * 7").value()).contains("42");
    assertThat(second).isNotDone();
    sandbox.interrupt();

    assertThat(first.join().status()).isEqualTo(Execution.Status.INTERRUPTED);
    assertThat(second.join().value()).contains("[1, 2]");
  }

  @Test
  @Tag(Tiers.TRANSPORT)
  @Tag(Tiers.KERNEL)
  void should_end_a_running_cell_on_close() {
    Sandbox own = sandboxes.open();
    CompletableFuture<Execution> running = begin(own, Cell.python(SLEEP));

    own.close();
    own.close();

    failure(Reason.CLOSED, running::join);
    failure(Reason.CLOSED, () -> own.run("1"));
    assertThat(sandboxes.list()).isEmpty();
  }

  @Test
  void should_reset_variables_and_files() {
    python("x = 1\nopen('f', 'w').close()");

    assertThat(interpreter.resetSandbox(contextOf(conversation.value())).text())
        .contains("was reset");

    assertThat(python("import os; os.listdir(), 'x' in globals()").text()).isEqualTo("([], False)");
  }

  @Test
  void should_cut_long_text_and_save_the_whole() {
    String text =
        python("for i in range(20000): print(i, '🙂')\nraise ValueError('the end')").text();

    assertThat(text)
        .hasSizeLessThanOrEqualTo(10_000)
        .startsWith("0 🙂\n")
        .contains("19999 🙂", "ValueError: the end");
    Matcher path = Pattern.compile("whole output is in (\\S+)]").matcher(text);
    assertThat(path.find()).isTrue();
    assertThat(python("open('" + path.group(1) + "').read().count('🙂') >= 20000").text())
        .isEqualTo("True");
  }

  @Test
  @Tag(Tiers.TRANSPORT)
  @Tag(Tiers.BULK)
  void should_keep_the_head_and_tail_of_a_gigabyte() {
    Execution execution =
        sandbox.run(
            "import sys\nprint('first')\nfor _ in range(1024): sys.stdout.write('x' * (1 << 20))\nprint('last')\n42");

    assertThat(execution.truncated()).isTrue();
    assertThat(execution.stdout().length()).isBetween(1 << 20, (16 << 20) + (64 << 10));
    assertThat(execution.text()).startsWith("first").endsWith("last\n42");
  }

  @Test
  @Tag(Tiers.TRANSPORT)
  @Tag(Tiers.KERNEL)
  protected void should_end_itself_when_the_jvm_does_not() {
    InstantSource frozen = InstantSource.fixed(Instant.now());
    BlockingQueue<SandboxInfo> ended = new LinkedBlockingQueue<>();
    SandboxListener listener =
        new SandboxListener() {
          @Override
          public void onEnd(SandboxInfo info, EndCause cause) {
            ended.add(info);
          }
        };
    Duration soon = Duration.ofSeconds(2);
    SandboxSpec idling = SandboxSpec.builder().idleTimeout(soon).build();
    SandboxSpec ageing = SandboxSpec.builder().lifetime(soon).build();
    try (SandboxRegistry registry =
        registry()
            .clock(frozen)
            .listener(listener)
            .specPerConversation(id -> id.value().equals("idle") ? idling : ageing)
            .build()) {
      Sandbox idle = registry.get(ChatMemoryId.of("idle"));
      idle.run("x = 1");

      Execution old = registry.get(ChatMemoryId.of("old")).run(SLEEP);

      assertThat(old.status()).isEqualTo(Execution.Status.LOST);
      assertThat(old.text()).contains("it reached its lifetime");
      await().until(() -> ended.size() == 2);
      assertThat(idle.run("1").text()).contains("idle for too long", "(x)", "is new");
    }
  }
}
