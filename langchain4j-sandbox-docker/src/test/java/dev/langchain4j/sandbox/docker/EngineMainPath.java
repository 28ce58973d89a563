package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The little that shows an engine to work, on the bare image. */
abstract class EngineMainPath extends ContractFixture {
  private final CurrentEngine engine;
  private final String application = TestEngine.uniqueName();

  EngineMainPath(CurrentEngine engine) {
    this.engine = engine;
  }

  @Override
  protected SandboxRuntime runtime() {
    return engine.bareRuntime().build();
  }

  @Override
  protected SandboxRegistry.Builder registry() {
    return super.registry().application(application);
  }

  private List<ContainerRecord> containers() {
    return new Containers(engine.engine())
        .labelled(ContainerRecord.APPLICATION + "=" + application);
  }

  @Test
  void should_keep_a_conversation_to_itself_and_leave_nothing_of_it() {
    // Ctrl-P and Ctrl-Q are the keys that detach from a container.
    byte[] upload = "\020\021\020".repeat(400_000).getBytes(US_ASCII);
    sandbox.files().write("upload", upload);
    python("data = open('/mnt/data/upload', 'rb').read()");
    python("open('copy', 'wb').write(data)");

    assertThat(sandbox.files().read("copy")).isEqualTo(upload);
    assertThat(
            sandboxes
                .get(newConversation())
                .run("import os; os.listdir(), 'data' in dir()")
                .value())
        .contains("([], False)");
    assertThat(containers()).hasSize(2);
    sandboxes.delete(conversation);
    assertThat(containers()).hasSize(1);
  }

  @Test
  void should_confine_the_code_and_hold_it_to_its_limits() {
    use(SandboxSpec.builder().memoryBytes(128 << 20).cpus(1).processes(32));

    assertThat(sandboxes.capabilities().unenforced()).isEmpty();
    assertThat(shell("id -u; ls /sys/class/net; grep CapBnd /proc/self/status").text())
        .isEqualTo("10001\nlo\nCapBnd:\t0000000000000000");
    assertThat(
            shell(
                    "find / -path /proc -prune -o -path /dev -prune -o -type d -writable -prune -print 2>/dev/null | sort")
                .text())
        .isEqualTo("/tmp\n/workspace");
    assertThat(shell("cat /dev/zero >/dev/shm/fill; rm /dev/shm/fill").text())
        .contains("No space left");
    assertThat(
            sandbox
                .run(Cell.python("while True: pass").withTimeout(Duration.ofMillis(300)))
                .status())
        .isEqualTo(Execution.Status.TIMED_OUT);
    // Only the cgroup holds shared memory.
    assertThat(
            statusOf(
                python(
                    "import mmap\nm = mmap.mmap(-1, 1 << 30)\nwhile True: m.write(b'x' * 65536)")))
        .isEqualTo(Execution.Status.OUT_OF_MEMORY);
  }

  @Test
  void should_tell_of_a_removed_container_and_go_on() {
    sandbox.run("kept = 1").orThrow();

    new Containers(engine.engine()).remove(containers().get(0).id());
    await().until(() -> sandboxes.find(conversation).isEmpty());

    assertThat(sandbox.run("'kept' in dir()").text()).contains("False", "from outside");
  }

  @Test
  void should_build_an_image_and_say_that_it_has_no_python() {
    String tag = "langchain4j-sandbox-" + TestEngine.uniqueName() + ":1";
    String dockerfile = "FROM " + TestEngine.BARE_IMAGE + "\nRUN rm /usr/bin/python3\n";
    new Images(engine.engine(), engine.userSettings())
        .build(tag, Map.of("Dockerfile", dockerfile), null);
    try {
      assertThat(
              failure(
                  Reason.BAD_IMAGE, () -> SandboxRegistry.on(engine.runtime().image(tag).build())))
          .contains(tag, "has no Python");
    } finally {
      engine.call(c -> c.removeImageCmd(tag).exec());
    }
  }
}
