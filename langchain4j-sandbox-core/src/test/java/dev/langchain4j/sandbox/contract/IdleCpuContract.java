package dev.langchain4j.sandbox.contract;

import static dev.langchain4j.sandbox.IdleCpuAction.KILLED;
import static dev.langchain4j.sandbox.IdleCpuAction.PAUSED;
import static dev.langchain4j.sandbox.contract.UsageEvents.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The allowance of CPU time between cells. It needs only Python's standard library. */
public abstract class IdleCpuContract extends ContractFixture {
  /** Keeps a core busy, and makes the file {@code progress} grow while it runs. */
  private static final String SPIN =
      """
      import os, threading
      def spin():
          while True:
              sum(range(300_000))
              with open('progress', 'a') as file:
                  file.write('.')
      open('progress', 'w').close()
      """;

  private static final String PAUSE_NOTE = "so they were paused";

  @TempDir static Path store;

  private final UsageEvents events = new UsageEvents();

  public static final class Prices {
    @Tool
    public int price() {
      return 6;
    }
  }

  @Override
  protected SandboxRegistry.Builder registry() {
    return super.registry()
        .listener(events)
        .store(SandboxStore.inFolder(store))
        .checkpointDelay(Duration.ofMinutes(10));
  }

  @BeforeEach
  void allowLittle() {
    use(SandboxSpec.builder().idleCpuTime(Duration.ofMillis(200)));
  }

  @Test
  @Tag(Tiers.KERNEL)
  @Tag(Tiers.TRANSPORT)
  void should_pause_what_cells_left_running_until_the_next_cell_and_lose_nothing() {
    String jobs =
        """
        kept = 7
        if not os.fork():
            os.setsid()
            spin()
        thread = threading.Thread(target=spin)
        thread.start()
        """;
    sandbox.run(SPIN + jobs).orThrow();
    assertThat(
            sandbox.run(Cell.python("thread.join()").withTimeout(Duration.ofMillis(300))).status())
        .isEqualTo(Execution.Status.TIMED_OUT);

    events.awaitAction(id(), PAUSED);
    awaitStandstill();
    assertThat(sandbox.getVariable("kept", Integer.class)).isEqualTo(7);
    int paused = awaitStandstill();
    assertThat(events.actionsOf(id())).containsExactly(PAUSED);

    CodeInterpreter withTools =
        CodeInterpreter.builder().registry(sandboxes).javaTools(new Prices()).build();
    String code =
        """
        while os.path.getsize('progress') == %d: pass
        print(kept * tools.price(), thread in threading.enumerate())
        """;
    String text =
        withTools.runPython(code.formatted(paused), contextOf(conversation.value())).text();
    assertThat(text).contains("42 True").containsOnlyOnce(PAUSE_NOTE);
    assertThat(python("1").text()).doesNotContain(PAUSE_NOTE);
    await().atMost(PATIENCE).until(() -> events.actionsOf(id()).size() == 2);
  }

  @Test
  void should_summarise_uploads_and_save_a_checkpoint_during_a_pause() throws IOException {
    sandbox.run(SPIN + "kept = 7\nthreading.Thread(target=spin).start()").orThrow();
    events.awaitAction(id(), PAUSED);
    ByteArrayOutputStream archive = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(archive)) {
      zip.putNextEntry(new ZipEntry("inner.txt"));
    }

    sandbox.files().write("data.zip", archive.toByteArray());
    assertThat(sandbox.files().announceUploads()).contains("inner.txt");
    sandboxes.evict(conversation);

    assertThat(sandbox.run("kept").value()).contains("7");
  }

  @Test
  void should_tell_the_model_once_of_a_pause_that_the_applications_cell_ended() {
    sandbox.run(Cell.shell("yes >/dev/null &")).orThrow();
    events.awaitAction(id(), PAUSED);

    Execution next = sandbox.run(Cell.shell("kill $!"));

    assertThat(next.notes()).singleElement().asString().contains("200 ms", PAUSE_NOTE);
    assertThat(next.stateLost()).isFalse();
    assertThat(python("1").text()).containsOnlyOnce(PAUSE_NOTE);
    assertThat(python("1").text()).isEqualTo("1");
  }

  @Test
  void should_let_a_job_that_mostly_waits_run_for_longer_than_the_allowance() {
    sandbox.run(Cell.shell("(sleep 2; touch done) &")).orThrow();

    await().atMost(PATIENCE).until(() -> !sandbox.files().list().isEmpty());

    assertThat(sandbox.run("1").notes()).isEmpty();
    assertThat(events.actionsOf(id())).isEmpty();
  }

  @Test
  void should_kill_code_that_wakes_itself_and_keep_the_files() {
    String wakeUps =
        """
        import ctypes, signal, struct
        signal.signal(signal.SIGCONT, lambda *_: None)
        timers, timer = ctypes.CDLL('librt.so.1'), ctypes.c_void_p()
        event = struct.pack('Pii48x', 0, signal.SIGCONT, 0)
        assert timers.timer_create(1, event, ctypes.byref(timer)) == 0
        def spin():
            while True:  # The timer is put off all the time, so it fires only during a pause.
                timers.timer_settime(timer, 0, struct.pack('4l', 0, 0, 0, 700_000_000), None)
        threading.Thread(target=spin).start()
        """;
    sandbox.run(SPIN + wakeUps).orThrow();

    events.awaitAction(id(), KILLED);

    Execution next = sandbox.run("import os\nos.listdir()");
    assertThat(next.value()).contains("['progress']");
    assertThat(next.stateLost()).isTrue();
    assertThat(String.join("\n", next.notes())).containsOnlyOnce("would not stay paused");
    assertThat(events.actionsOf(id())).containsExactly(PAUSED, KILLED);
  }

  private String id() {
    return sandboxes.list().stream()
        .filter(info -> info.conversation().equals(Optional.of(conversation)))
        .findFirst()
        .orElseThrow()
        .id();
  }

  /** Returns the size at which the file {@code progress} has stopped growing. */
  private int awaitStandstill() {
    AtomicInteger last = new AtomicInteger(-1);
    await()
        .atMost(PATIENCE)
        .during(Duration.ofMillis(500))
        .until(
            () -> {
              int size = sandbox.files().read("progress").length;
              return last.getAndSet(size) == size;
            });
    return last.get();
  }
}
