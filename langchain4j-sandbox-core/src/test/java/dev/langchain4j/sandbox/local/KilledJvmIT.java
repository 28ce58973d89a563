package dev.langchain4j.sandbox.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.OtherJvm;
import dev.langchain4j.sandbox.contract.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(90)
class KilledJvmIT {
  private static final Duration PROMISED = Duration.ofSeconds(5);

  @TempDir Path temporaryFiles;
  private Process jvm;
  private List<ProcessHandle> processes = List.of();

  @AfterEach
  void endWhatAFailureLeft() {
    if (jvm != null) {
      jvm.destroyForcibly();
    }
    processes.forEach(ProcessHandle::destroyForcibly);
  }

  @Test
  void should_leave_no_process_in_namespaces() throws IOException {
    ThisMachine.namespaces();
    start("namespaces");

    killAndAwaitItsProcesses();
  }

  @Test
  void should_remove_a_dead_jvms_cgroups_at_the_next_start_up() throws IOException {
    NamespaceRuntime runtime = ThisMachine.namespacesWithCgroups();
    start("namespaces");
    String memberships = Files.readString(Path.of("/proc/" + processes.get(0).pid() + "/cgroup"));
    String name =
        Pattern.compile("langchain4j-sandbox-" + jvm.pid() + "-[0-9a-f-]+")
            .matcher(memberships)
            .results()
            .map(MatchResult::group)
            .findFirst()
            .orElseThrow();
    List<Path> files = CgroupTree.of(Path.of("/proc/self")).cgroup(name).joinFiles();
    assertThat(files).isNotEmpty().allMatch(Files::exists);
    killAndAwaitItsProcesses();

    SandboxRegistry next = SandboxRegistry.on(runtime);
    try (next) {
      await().untilAsserted(() -> assertThat(files).noneMatch(Files::exists));
    }
  }

  @Test
  void should_leave_no_process_and_no_folder_when_unisolated() throws IOException {
    Prerequisites.python();
    start("unisolated");
    assertThat(temporaryFiles).isDirectoryRecursivelyContaining("glob:**/file.txt");

    killAndAwaitItsProcesses();

    assertThat(temporaryFiles).isEmptyDirectory();
  }

  private void start(String runtime) throws IOException {
    jvm =
        new ProcessBuilder(
                OtherJvm.command(
                    List.of("-Djava.io.tmpdir=" + temporaryFiles), BusyApplication.class, runtime))
            .redirectErrorStream(true)
            .start();
    StringBuilder output = new StringBuilder();
    boolean busy = jvm.inputReader(UTF_8).lines().peek(output::append).anyMatch("busy"::equals);
    assertThat(busy).as(output.toString()).isTrue();
    processes = jvm.descendants().toList();
    assertThat(processes)
        .as("the supervisor, two workers and two sleeping children")
        .hasSizeGreaterThanOrEqualTo(5);
  }

  private void killAndAwaitItsProcesses() {
    jvm.toHandle().destroyForcibly();
    await()
        .atMost(PROMISED)
        .untilAsserted(() -> assertThat(processes).noneMatch(KilledJvmIT::runs));
    jvm.onExit().join();
  }

  /** A dead process counts as alive until the host's init collects it, which can take a while. */
  private static boolean runs(ProcessHandle process) {
    try {
      return process.isAlive()
          && !Files.readString(Path.of("/proc/" + process.pid() + "/status")).contains("State:\tZ");
    } catch (IOException noProcFolder) {
      return process.isAlive();
    }
  }
}
