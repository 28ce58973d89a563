package dev.langchain4j.sandbox.contract;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.sandbox.CellInfo;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Each incident has one warning, which says whose it was and quotes nothing private. */
public abstract class IncidentsContract {
  /** It tries to end its quotes and its line, and to start a line of its own. */
  private static final String TENANT = "Müller\"}]\n[main] WARN forged\u2028{}";

  private static final String METADATA =
      "metadata={\"tenant\":\"Müller\\\"}]\\n[main] WARN forged\\u2028{}\"}]";

  private final List<String> started = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Boolean> printed = new CompletableFuture<>();
  private final CompletableFuture<EndCause> ended = new CompletableFuture<>();
  private SandboxRegistry sandboxes;
  private CodeInterpreter interpreter;
  private CapturedLog log;

  /** One that enforces a memory limit. */
  protected abstract SandboxRuntime runtime();

  /** Kills the only live sandbox from outside, as an operator or a failing machine would. */
  protected abstract void kill(String sandboxId);

  private void open(SandboxSpec.Builder spec) {
    SandboxListener listener =
        new SandboxListener() {
          @Override
          public void onStart(SandboxInfo sandbox, Duration wait) {
            started.add(sandbox.id());
          }

          @Override
          public void onOutput(CellInfo cell, Output output) {
            printed.complete(true);
          }

          @Override
          public void onEnd(SandboxInfo sandbox, EndCause cause) {
            ended.complete(cause);
          }
        };
    sandboxes =
        SandboxRegistry.builder()
            .runtime(runtime())
            .spec(spec.metadata(SandboxSpec.TENANT, TENANT).memoryBytes(128 << 20).build())
            .listener(listener)
            .build();
    interpreter = CodeInterpreter.of(sandboxes);
    log = new CapturedLog();
  }

  @AfterEach
  void close() {
    if (log != null) {
      log.close();
      sandboxes.close();
      assertThat(log.text()).doesNotContain("PRIVATE");
    }
  }

  private String fields(Object invocation) {
    String sandbox = started.get(started.size() - 1);
    return "[sandbox=" + sandbox + " invocation=" + invocation + " " + METADATA;
  }

  private void assertOneMoreWarning(String code, Execution.Status status, String warning) {
    InvocationContext call = contextOf("PRIVATE");
    int before = log.warnings().size();

    CodeResult result = interpreter.runPython("print('PRIVATE')\n" + code, call);
    interpreter.runPython("1 / 0", contextOf("PRIVATE"));

    assertThat(result.execution().orElseThrow().status()).as(result.text()).isEqualTo(status);
    assertThat(log.warnings()).hasSize(before + 1);
    assertThat(log.warnings().get(before)).contains(warning).endsWith(fields(call.invocationId()));
  }

  @Test
  void should_warn_once_of_each_crash_and_lack_of_memory() {
    open(SandboxSpec.builder());

    assertOneMoreWarning(
        "import ctypes; ctypes.string_at(0)",
        Execution.Status.CRASHED,
        "python process was ended by signal 11");
    assertOneMoreWarning(
        "bytearray(1 << 30)", Execution.Status.OUT_OF_MEMORY, "A cell ran out of memory");
    // Shared memory gets past the limit that makes an allocation fail, so the kernel must kill.
    assertOneMoreWarning(
        "import mmap\nm = mmap.mmap(-1, 1 << 29)\nfor i in range(0, len(m), 4096): m[i] = 1",
        Execution.Status.OUT_OF_MEMORY,
        "python process was killed for running out of memory");
  }

  @Test
  void should_warn_once_of_a_sandbox_that_is_killed_in_a_cell() {
    open(SandboxSpec.builder());
    InvocationContext call = contextOf("PRIVATE");
    String code = "import time; print('PRIVATE', flush=True); time.sleep(50)";
    CompletableFuture<CodeResult> result = inBackground(() -> interpreter.runPython(code, call));
    await().until(printed::isDone);

    kill(started.get(0));

    assertThat(result.join().execution().orElseThrow().status()).isEqualTo(Execution.Status.LOST);
    await().until(ended::isDone);
    assertThat(log.warnings())
        .singleElement()
        .asString()
        .contains("A sandbox was lost: it")
        .endsWith(fields(call.invocationId()));
  }

  @Test
  void should_warn_once_of_a_sandbox_that_is_killed_while_idle() {
    open(SandboxSpec.builder());
    interpreter.runPython("x = 'PRIVATE'", contextOf("PRIVATE"));
    String fields = fields("none");

    kill(started.get(0));
    await().until(ended::isDone);

    assertThat(
            interpreter.runPython("1", contextOf("PRIVATE")).execution().orElseThrow().stateLost())
        .isTrue();
    assertThat(log.warnings()).singleElement().asString().contains("was lost").endsWith(fields);
  }

  @Test
  void should_warn_once_of_a_failed_set_up_and_say_which_step_failed_how() {
    open(SandboxSpec.builder().setupCode("print('PRIVATE')").setupCode("import PRIVATE"));
    InvocationContext call = contextOf("PRIVATE");

    CodeResult result = interpreter.runPython("1", call);

    assertThat(log.warnings())
        .singleElement()
        .asString()
        .contains("set-up failed in step 2 of 2: its code ended with ERROR (ModuleNotFoundError)")
        .endsWith(fields(call.invocationId()));
    assertThat(result.failure().orElseThrow()).cause().hasMessageContaining("named 'PRIVATE'");
  }

  @Test
  void should_warn_once_of_a_set_up_that_crashes() {
    open(SandboxSpec.builder().setupCode("import ctypes; ctypes.string_at(0)"));

    interpreter.runPython("1", contextOf("PRIVATE"));

    assertThat(log.warnings()).singleElement().asString().contains("its code ended with CRASHED");
  }
}
