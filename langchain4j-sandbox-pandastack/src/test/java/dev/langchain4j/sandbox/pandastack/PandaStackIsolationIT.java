package dev.langchain4j.sandbox.pandastack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.IsolationContract;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag(Tiers.OTHER_TRANSPORT)
@Tag(Tiers.OTHER_ACCESS)
class PandaStackIsolationIT extends IsolationContract {
  @RegisterExtension static final StandIn standIn = new StandIn();

  @Override
  protected SandboxRuntime runtime() {
    return standIn.runtime().build();
  }

  @Test
  @Tag(Tiers.ACCESS)
  void should_deny_the_network_that_the_machine_has() {
    String connect =
        "import socket; socket.create_connection((\"127.0.0.1\", %d), 5); print(\"reached\")"
            .formatted(standIn.endpoint().getPort());

    assertThat(python(connect).text()).contains("ConnectionRefusedError");
    assertThat(standIn.asRoot("python3 -c '" + connect + "'")).isEqualTo("reached\n");
    assertThat(python("socket.socket(socket.AF_VSOCK)").text()).contains("PermissionError");
    assertThat(shell("unshare --user true").text()).contains("Operation not permitted");
  }

  @Test
  @Tag(Tiers.ACCESS)
  void should_hide_roots_sockets_variables_and_terminal() {
    assertThat(shell("env").text()).doesNotContain("TEMPLATE_SECRET");
    assertThat(standIn.asRoot("env")).contains("TEMPLATE_SECRET");
    assertThat(shell("ls /run").text()).contains("No such file");
    assertThat(
            python(
                    """
                    import os
                    relay, = (p for p in os.listdir("/proc") if p.isdigit() and p != "1"
                              and "PPid:\\t0" in open(f"/proc/{p}/status").read())
                    os.listdir(f"/proc/{relay}/fd")
                    """)
                .text())
        .contains("PermissionError");
  }

  @Test
  @Tag(Tiers.ALWAYS)
  void should_put_the_specs_limits_in_force() {
    use(SandboxSpec.builder().memoryBytes(256 << 20).cpus(0.5).processes(77));
    sandbox.run("1");

    assertThat(
            standIn.asRoot(
                "find /sys/fs/cgroup -path \"*/langchain4j-sandbox/*\" \\( -name \"*.max\" -o -name"
                    + " memory.limit_in_bytes -o -name cpu.cfs_quota_us \\) -exec cat {} +"))
        .contains("268435456\n", "50000", "77\n");
    assertThat(python("import shutil; shutil.disk_usage(\".\").total >> 20").text())
        .isEqualTo("96");
  }
}
