package dev.langchain4j.sandbox.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Applications that do not wait for their engine or their image at start-up. */
class PreparedImageIT {
  private final SandboxImage absent = SandboxImage.standard().pip(TestEngine.uniqueName());

  @TempDir Path home;

  private DockerRuntime.Builder runtime(Path socket, Path home) {
    return DockerRuntime.builder()
        .userSettings(TestEngine.userSettings(home, Map.of("DOCKER_HOST", "unix://" + socket)))
        .prepareImage(false);
  }

  @Test
  void should_give_the_command_that_builds_an_absent_image() {
    SandboxException failure =
        TestEngine.startUpFailure(
            runtime(TestEngine.socket(), home).image(absent).buildNetwork("office"));

    String[] parts = failure.getMessage().split("\"", -1);
    assertThat(failure.reason()).isEqualTo(Reason.BAD_IMAGE);
    assertThat(parts[0]).endsWith("\n  docker build --network office --tag " + absent.tag() + " ");
    assertThat(Path.of(parts[1]).resolve("Dockerfile"))
        .hasContent(absent.files().get("Dockerfile"));
  }

  @Test
  void should_say_how_to_export_the_image_if_the_home_is_not_writable() throws IOException {
    Path noFolder = Files.createFile(home.resolve("file"));

    assertThat(TestEngine.startUpFailure(runtime(TestEngine.socket(), noFolder).image(absent)))
        .hasMessageContainingAll("SandboxImage.exportTo", "--tag " + absent.tag() + " FOLDER");
  }

  @Test
  void should_come_up_lazily_and_serve_once_the_engine_and_the_image_are_there() throws Exception {
    TestEngine.socket();
    String image = TestEngine.uniqueName();
    String application = TestEngine.uniqueName();
    new Images(TestEngine.engine(), UserSettings.current()).pullIfAbsent(TestEngine.BARE_IMAGE);
    SandboxRegistry sandboxes =
        SandboxRegistry.builder()
            .runtime(runtime(home.resolve("p.sock"), home).image(image).build())
            .application(application)
            .lazyStart(true)
            .warmPool(1)
            .build();
    try (sandboxes) {
      Sandbox sandbox = sandboxes.get(ChatMemoryId.of("ann"));
      assertThatThrownBy(() -> sandbox.run("6 * 7")).hasMessageContaining("no such socket");

      try (EngineProxy engine = EngineProxy.onSocket(home)) {
        await()
            .untilAsserted(
                () ->
                    assertThatThrownBy(() -> sandbox.run("6 * 7"))
                        .hasMessageEndingWith("docker pull " + image));
        assertThat(engine.requests()).isPositive();

        TestEngine.call(c -> c.tagImageCmd(TestEngine.BARE_IMAGE, image, "latest").exec());
        try {
          sandboxes.awaitReady(Duration.ofMinutes(2));
          await().until(sandboxes::list, all -> all.stream().anyMatch(PreparedImageIT::isPooled));
          assertThat(sandbox.run("6 * 7").text()).isEqualTo("42");
          sandboxes.close();
        } finally {
          TestEngine.removeImage(image);
        }
      }
    }
    assertThat(TestEngine.containersOf(application)).isEmpty();
  }

  @Test
  void should_abort_its_call_to_a_stalled_engine_on_closing() throws IOException {
    try (EngineProxy engine = EngineProxy.onSocket(home)) {
      engine.stall();
      DockerRuntime runtime = engine.runtime().apiTimeout(Duration.ofHours(1)).build();
      SandboxRegistry sandboxes =
          SandboxRegistry.builder().runtime(runtime).lazyStart(true).build();
      await().until(() -> engine.requests() > 0);
      assertThat(threadNames()).contains("sandbox-prepare");

      sandboxes.close();

      assertThat(threadNames()).doesNotContain("sandbox-prepare");
    }
  }

  private static List<String> threadNames() {
    return Thread.getAllStackTraces().keySet().stream().map(Thread::getName).toList();
  }

  private static boolean isPooled(SandboxInfo sandbox) {
    return sandbox.state() == SandboxInfo.State.POOLED;
  }
}
