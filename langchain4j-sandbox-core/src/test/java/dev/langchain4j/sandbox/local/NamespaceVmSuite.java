package dev.langchain4j.sandbox.local;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.SandboxSpec.Limit;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.sandbox.contract.VirtualMachine;
import dev.langchain4j.sandbox.contract.VirtualMachineContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code scripts/check-vm} runs this in the machine, as an ordinary user in a delegated scope. */
class NamespaceVmSuite extends VirtualMachineContract {
  @Override
  protected SandboxRuntime runtime() {
    assertThat(System.getProperty("user.name")).isNotEqualTo("root");
    return NamespaceRuntime.create();
  }

  @Override
  protected VirtualMachine machine() {
    return VirtualMachine.fromInside();
  }

  @Test
  @Tag(Tiers.ALWAYS)
  void should_make_no_cgroups_in_a_scope_that_systemd_has_not_delegated() throws IOException {
    Process other = new ProcessBuilder("systemd-run", "--user", "--scope", "sleep", "986").start();
    try {
      Path scope = Path.of(machine().cgroupOf(machine().pidOf(".*/sleep 986")));
      assertThat(scope).as("write access, which must not be taken for delegation").isWritable();

      CgroupTree cgroups = CgroupTree.of(Path.of("/proc/" + other.pid()));

      assertThat(cgroups.unenforced()).containsOnly(Limit.MEMORY, Limit.CPU, Limit.PROCESSES);
    } finally {
      other.destroyForcibly();
    }
  }
}
