package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.contract.VirtualMachine;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * With {@code memory.oom.group} set, as Kubernetes sets it on cgroup v2, the kernel kills a whole
 * container when one process passes the limit. Docker has no such setting, so these tests write it
 * to the container's cgroup. {@code scripts/check-vm} runs them.
 */
@Timeout(1200)
class MemoryGuardVmSuite extends ContractFixture {
  private final VirtualMachine machine = VirtualMachine.fromOutside();
  private String supervisor;
  private String cgroup;

  @Override
  protected SandboxRuntime runtime() {
    return EngineVmSuite.engineInTheMachine();
  }

  @Override
  protected SandboxRegistry.Builder registry() {
    return super.registry().application("memory-guard").startTimeout(VirtualMachine.TIMEOUT);
  }

  @BeforeEach
  void haveTheKernelKillTheWholeGroup() {
    use(SandboxSpec.builder().memoryBytes(192 << 20).timeout(VirtualMachine.TIMEOUT));
    sandbox.run("kept = 1\nopen('kept.txt', 'w').write('whole')").orThrow();
    String container = TestEngine.onlyContainerOf("memory-guard");
    supervisor =
        String.valueOf(
            TestEngine.call(c -> c.inspectContainerCmd(container).exec()).getState().getPidLong());
    cgroup = machine.cgroupOf(supervisor);
    machine.run("echo 1 >" + cgroup + "/memory.oom.group");
  }

  @Test
  void should_keep_the_sandbox_when_a_shell_or_a_child_process_runs_out_of_memory() {
    assertStoppedInTime(shell("tail /dev/zero"));
    assertStoppedInTime(shell("text=$(yes)"));
    // Python's children inherit its RLIMIT_DATA, which would stop this one before the guard does.
    assertStoppedInTime(
        python("import os\nos.system('ulimit -d unlimited && exec tail /dev/zero')"));
    assertStoppedInTime(python("held = []\nwhile True: held.append(b'x' * 5_000_000)"));
  }

  private void assertStoppedInTime(CodeResult result) {
    assertThat(statusOf(result)).as(result.text()).isEqualTo(Execution.Status.OUT_OF_MEMORY);
    assertThat(machine.run("cat " + cgroup + "/memory.events").lines()).contains("oom_kill 0");
    assertThat(python("kept").text()).isEqualTo("1");
    assertThat(sandbox.files().read("kept.txt")).asString(UTF_8).isEqualTo("whole");
  }

  /** The control: it shows that the guard is what saves the sandbox in the other test. */
  @Test
  void should_lose_the_sandbox_to_the_same_command_while_the_supervisor_cannot_act() {
    shell("(sleep 985; tail /dev/zero) &");
    String delay = machine.pidOf("sleep 985");

    machine.run("kill -STOP " + supervisor + " && kill " + delay);

    await().untilAsserted(() -> assertThat(machine.processesIn(cgroup)).isEmpty());
    assertThat(python("kept").text()).contains("files are gone");
  }
}
