package dev.langchain4j.sandbox.pandastack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.time.Duration;
import java.util.Random;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/**
 * Tries, on PandaStack and at the workspace's expense, each thing that the runtime assumes of it.
 * The key has a variable of its own, so that a developer's usual one does not start these tests.
 */
@EnabledIfEnvironmentVariable(
    named = "PANDASTACK_TEST_API_KEY",
    matches = ".+",
    disabledReason = "It uses your PandaStack workspace. Set PANDASTACK_TEST_API_KEY to run it")
class RealServiceIT extends ContractFixture {
  private final String application = "real-service-" + UUID.randomUUID();

  @Override
  protected SandboxRuntime runtime() {
    return PandaStackRuntime.builder().apiKey(System.getenv("PANDASTACK_TEST_API_KEY")).build();
  }

  @Override
  protected SandboxRegistry.Builder registry() {
    return super.registry().application(application);
  }

  @Test
  void should_run_every_language_in_one_workspace() {
    sandbox.run("open('trail', 'w').write('python')").orThrow();
    sandbox.run(Cell.shell("printf ' shell' >> trail")).orThrow();
    sandbox.run(Cell.javascript("require('fs').appendFileSync('trail', ' js')")).orThrow();

    assertThat(sandbox.files().read("trail")).asString().isEqualTo("python shell js");
  }

  @Test
  void should_confine_the_code() {
    use(SandboxSpec.builder().memoryBytes(512 << 20).cpus(1).processes(100));

    assertThat(python("import os, socket; os.getuid()").text()).isEqualTo("65534");
    assertThat(python("len(open('/proc/net/route').readlines()[1:])").text()).isEqualTo("0");
    assertThat(python("socket.socket(socket.AF_VSOCK)").text()).contains("PermissionError");
    assertThat(
            statusOf(
                python(
                    "import mmap\nm = mmap.mmap(-1, 1 << 30)\nwhile m.write(b'x' * 4096): pass")))
        .isEqualTo(Execution.Status.OUT_OF_MEMORY);
  }

  @Test
  void should_keep_variables_through_a_timeout_and_for_another_instance() {
    sandbox.run("kept = 42");

    Execution endless =
        sandbox.run(Cell.python("while True: pass").withTimeout(Duration.ofSeconds(2)));

    assertThat(endless.status()).isEqualTo(Execution.Status.TIMED_OUT);
    try (SandboxRegistry other = registry().build()) {
      assertThat(other.get(conversation).run("kept").value()).contains("42");
      assertThat(other.evict(conversation)).isTrue();
    }
    assertThat(runtime().list(application)).isEmpty();
  }

  @Test
  void should_move_a_file_and_a_chart() {
    byte[] bytes = new byte[9_000_000];
    new Random(1).nextBytes(bytes);

    sandbox.files().write("data", bytes);

    assertThat(sandbox.files().read("data")).isEqualTo(bytes);
    assertThat(sandbox.run("import matplotlib.pyplot as plt; plt.plot([1, 2]);").images())
        .hasSize(1);
  }
}
