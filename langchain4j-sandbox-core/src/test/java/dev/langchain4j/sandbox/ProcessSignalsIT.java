package dev.langchain4j.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.contract.OtherJvm;
import dev.langchain4j.sandbox.local.UnisolatedRuntime;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.store.SandboxStore;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What the operating system does to a whole JVM. */
class ProcessSignalsIT extends Stage {
  @TempDir Path folder;

  /** Leaves unsaved work in two conversations, one of them behind a cell that never ends. */
  static class Application {
    public static void main(String[] arguments) {
      FakeRuntime runtime =
          FakeRuntime.create()
              .when(
                  "block",
                  cell -> {
                    System.out.println("ready");
                    new Semaphore(0).acquire();
                  });
      SandboxRegistry registry =
          SandboxRegistry.builder()
              .runtime(runtime)
              .application("shop")
              .store(SandboxStore.inFolder(Path.of(arguments[0])))
              .checkpointDelay(Duration.ofHours(1))
              .build();
      registry.get(id("idle")).files().write("orders.csv", "1");
      registry.get(id("busy")).setVariable("x", 2);
      registry.get(id("busy")).run("block");
      new Semaphore(0).acquireUninterruptibly();
    }
  }

  private SandboxRegistry after(Consumer<Process> signal) throws Exception {
    Process application = OtherJvm.start(Application.class, folder.toString());
    try {
      assertThat(application.inputReader().readLine()).isEqualTo("ready");
      signal.accept(application);
      assertThat(application.waitFor(1, TimeUnit.MINUTES)).isTrue();
    } finally {
      application.destroyForcibly();
    }
    now.set(Instant.now());
    return open(builder -> builder.application("shop").store(SandboxStore.inFolder(folder)));
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void should_lose_nothing_to_sigterm() throws Exception {
    SandboxRegistry registry = after(Process::destroy);

    assertThat(registry.get(id("idle")).run("get").text())
        .contains("Files restored: orders.csv")
        .doesNotContain("Work was lost");
    assertThat(registry.get(id("busy")).run("get").text())
        .startsWith("2\n")
        .doesNotContain("Work was lost");
  }

  @Test
  void should_name_what_kill_9_took_before_the_first_checkpoint() throws Exception {
    SandboxRegistry registry = after(Process::destroyForcibly);

    assertThat(registry.get(id("idle")).run("get").text()).contains("the upload of orders.csv");
  }

  /** Its supervisor is a process of its own, and goes on while the JVM is stopped. */
  static class PausedApplication {
    public static void main(String[] arguments) {
      SandboxSpec spec = SandboxSpec.builder().timeout(Duration.ofSeconds(2)).build();
      try (SandboxRegistry registry =
          SandboxRegistry.builder().runtime(UnisolatedRuntime.create()).spec(spec).build()) {
        Sandbox sandbox = registry.open();
        sandbox.run(Cell.python("import os, signal; x = 1").withTimeout(Duration.ofMinutes(1)));
        long pid = ProcessHandle.current().pid();
        // The output fills the pipe, so the result is still on its way when the JVM goes on.
        sandbox.run("os.kill(%d, signal.SIGSTOP); print('x' * 999_999)".formatted(pid));
        System.out.println(sandbox.run(Cell.python("x").withTimeout(Duration.ofMinutes(1))).text());
      }
    }
  }

  private static boolean isStopped(Process process) throws IOException {
    Path status = Path.of("/proc", Long.toString(process.pid()), "status");
    return Files.readString(status).contains("State:\tT");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void should_keep_a_sandbox_whose_cell_ended_while_the_jvm_was_paused() throws Exception {
    Process application = OtherJvm.start(PausedApplication.class);
    try {
      await().atMost(Duration.ofMinutes(1)).until(() -> isStopped(application));
      Thread.sleep(Duration.ofSeconds(3).plus(Task.GRACE).toMillis()); // Past the JVM's deadline.
      new ProcessBuilder("kill", "-CONT", Long.toString(application.pid())).start().waitFor();

      assertThat(application.waitFor(1, TimeUnit.MINUTES)).isTrue();
      assertThat(application.inputReader().readLine()).isEqualTo("1");
    } finally {
      application.destroyForcibly();
    }
  }
}
