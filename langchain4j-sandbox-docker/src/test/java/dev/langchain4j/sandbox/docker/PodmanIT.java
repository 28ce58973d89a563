package dev.langchain4j.sandbox.docker;

import static dev.langchain4j.sandbox.docker.CurrentEngine.PODMAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.dockerjava.api.DockerClient;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Podman, and the ways in which its API differs from Docker's. */
class PodmanIT {
  private static void assertUnsupported(DockerRuntime.Builder runtime, String... words) {
    SandboxException failure = TestEngine.startUpFailure(runtime);
    assertThat(failure).hasMessageContainingAll(words);
    assertThat(failure.reason()).isEqualTo(Reason.UNSUPPORTED);
  }

  @Test
  void should_refuse_an_oci_runtime_that_it_lists_and_would_not_use() {
    assertThat(PODMAN.call(c -> c.infoCmd().exec()).getRuntimes()).containsKey("runsc");

    assertUnsupported(PODMAN.bareRuntime().ociRuntime("runsc"), "runsc", "containers.conf");
  }

  @Test
  void should_refuse_a_client_that_cannot_turn_the_detach_keys_off() throws IOException {
    try (DockerClient client = PODMAN.endpoint().connect()) {
      assertUnsupported(PODMAN.bareRuntime().client(client), "detach keys");
    }
  }

  @Test
  void should_refuse_a_mount_whose_path_it_would_split(@TempDir Path folder) {
    assertUnsupported(PODMAN.bareRuntime().mountReadOnly(folder, "/a,b"), "comma", "/a,b");
  }

  @Test
  @Timeout(120)
  void should_run_a_local_image_with_files_and_volumes_of_its_own_on_a_disk() {
    String name = "langchain4j-sandbox-" + TestEngine.uniqueName() + ":1";
    String dockerfile =
        """
        FROM %s
        RUN mkdir -m 777 /store && touch /store/left /tmp/left /var/tmp/left
        VOLUME /store
        STOPSIGNAL SIGCONT
        """
            .formatted(TestEngine.BARE_IMAGE);
    new Images(PODMAN.engine(), PODMAN.userSettings())
        .build("localhost/" + name, Map.of("Dockerfile", dockerfile), null);
    String application = TestEngine.uniqueName();
    DockerRuntime.Builder runtime =
        PODMAN.runtime().image(name).ociRuntime("runc").workspaceOnDisk(true);
    try {
      String volume;
      try (SandboxRegistry sandboxes = TestEngine.registry(runtime, application);
          Sandbox sandbox = sandboxes.open()) {
        String command = "touch kept; find /store /tmp /var/tmp . -type f; touch /store/new";

        assertThat(sandbox.run(Cell.shell(command)).text())
            .contains("./kept", "Read-only file system")
            .doesNotContain("left");
        String id =
            new Containers(PODMAN.engine())
                .labelled(ContainerRecord.APPLICATION + "=" + application)
                .get(0)
                .id();
        var container = PODMAN.call(c -> c.inspectContainerCmd(id).exec());
        // Any other signal makes each removal wait 10 s.
        assertThat(
                Engine.JSON.valueToTree(container.getRawValues()).at("/Config/StopSignal").asText())
            .isIn("9", "SIGKILL");
        volume = container.getMounts().get(0).getName();
      }
      assertThatThrownBy(() -> PODMAN.call(c -> c.inspectVolumeCmd(volume).exec()))
          .hasMessageContaining("no such volume");
    } finally {
      PODMAN.call(c -> c.removeImageCmd("localhost/" + name).exec());
    }
  }

  @Nested
  class MainPath extends EngineMainPath {
    MainPath() {
      super(PODMAN);
    }

    /** The files then leave too little memory for a cell. Docker's limit on files prevents that. */
    @Test
    void should_stop_a_flood_of_empty_files_at_the_memory_limit() {
      use(SandboxSpec.builder().memoryBytes(64 << 20));

      Execution flood = sandbox.run("for n in range(10**6): open(f'/tmp/{n}', 'w').close()");

      assertThat(flood.status()).isEqualTo(Execution.Status.OUT_OF_MEMORY);
      assertThat(flood.text()).contains("files included", "Delete what you no longer need");
      sandboxes.delete(conversation);
      assertThat(sandboxes.get(conversation).run("6 * 7").value()).contains("42");
    }
  }

  @Nested
  @DisabledIfSystemProperty(named = "tiers", matches = ".*")
  class Contracts extends EngineContracts {
    Contracts() {
      super(PODMAN);
    }
  }
}
