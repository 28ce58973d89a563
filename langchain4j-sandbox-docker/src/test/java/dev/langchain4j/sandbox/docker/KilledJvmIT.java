package dev.langchain4j.sandbox.docker;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.github.dockerjava.api.model.Container;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.OtherJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("alone")
class KilledJvmIT {
  /** Leaves a busy sandbox, an idle one and a container that was never started. */
  static final class Victim {
    private Victim() {}

    public static void main(String[] arguments) throws InterruptedException {
      String application = arguments[0];
      SandboxRegistry sandboxes = TestEngine.registry(DockerRuntime.builder(), application);
      sandboxes.open().run(Cell.shell("setsid sleep 600 >/dev/null 2>&1 &")).orThrow();
      Sandbox busy = sandboxes.open();
      busy.run("import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)").orThrow();
      Threads.start("busy", () -> busy.run("open('busy', 'w').close()\nwhile True: pass"));
      await().atMost(60, SECONDS).until(() -> !busy.files().list().isEmpty());
      Lockdown lockdown = TestEngine.lockdown();
      TestEngine.call(
          c -> lockdown.sandbox(c, TestRequest.pooled(application), application).exec());
      System.out.println("ready");
      Thread.sleep(Duration.ofMinutes(2).toMillis());
    }
  }

  @Test
  void should_stop_its_containers_within_five_seconds_and_remove_the_rest_at_the_next_start_up(
      @TempDir Path folder) throws Exception {
    DockerRuntime observer = TestEngine.runtime().build();
    observer.prepare(SandboxSpec.defaults());
    String application = TestEngine.uniqueName();
    Path output = folder.resolve("output");
    Process jvm =
        new ProcessBuilder(OtherJvm.command(List.of(), Victim.class, application))
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      await()
          .atMost(90, SECONDS)
          .untilAsserted(() -> assertThat(Files.readAllLines(output)).contains("ready"));
      observer.sweep();
      assertThat(states(application)).containsExactlyInAnyOrder("running", "running", "created");
    } finally {
      jvm.destroyForcibly().waitFor();
    }

    await().atMost(5, SECONDS).until(() -> !states(application).contains("running"));
    SandboxRegistry.on(DockerRuntime.create()).close();

    assertThat(states(application)).isEmpty();
  }

  private static List<String> states(String application) {
    return TestEngine.containersOf(application).stream().map(Container::getState).toList();
  }
}
