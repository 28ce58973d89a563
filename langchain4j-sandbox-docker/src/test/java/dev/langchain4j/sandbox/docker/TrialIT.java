package dev.langchain4j.sandbox.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.SandboxSpec.Limit;
import dev.langchain4j.sandbox.contract.CapturedLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Start-up behind a proxy that silently drops some of a container's settings. */
@Timeout(120)
class TrialIT {
  @TempDir Path folder;
  private EngineProxy proxy;
  private DockerRuntime.Builder runtime;

  @BeforeEach
  void startProxy() throws IOException {
    proxy = EngineProxy.onSocket(folder);
    runtime = proxy.runtime().image(TestEngine.BARE_IMAGE);
  }

  @AfterEach
  void stopProxy() throws IOException {
    if (proxy != null) {
      proxy.close();
    }
  }

  /** Gives the fields that match a name which no engine knows. */
  private void drop(String fields) {
    proxy.editCreations(json -> json.replaceAll("\"(" + fields + ")\":", "\"_\":"));
  }

  private Set<Limit> unenforced(SandboxSpec spec) {
    try (SandboxRegistry sandboxes =
        SandboxRegistry.builder().runtime(runtime.build()).spec(spec).build()) {
      return sandboxes.capabilities().unenforced();
    }
  }

  private void assertRefused(String... faults) {
    SandboxException failure = TestEngine.startUpFailure(runtime);
    assertThat(failure).hasMessageContainingAll(faults);
    assertThat(failure.reason()).isEqualTo(Reason.UNSUPPORTED);
  }

  @Test
  void should_find_every_limit_of_a_small_and_uneven_spec() {
    SandboxSpec spec =
        SandboxSpec.builder()
            .memoryBytes((64 << 20) + 123)
            .cpus(0.777)
            .processes(33)
            .outputBytes(4096)
            .build();

    assertThat(unenforced(spec)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"Memory|MemorySwap, MEMORY", "CpuQuota, CPU", "PidsLimit, PROCESSES"})
  void should_report_a_dropped_limit(String fields, Limit limit) {
    drop(fields);

    assertThat(unenforced(SandboxSpec.defaults())).containsExactly(limit);
  }

  @Test
  void should_report_folders_with_no_size() {
    proxy.editCreations(json -> json.replaceAll(",size=\\d{5,}", ""));

    assertThat(unenforced(SandboxSpec.defaults())).containsExactly(Limit.FILE_SPACE);
  }

  @Test
  void should_refuse_a_spec_that_chose_a_limit_which_the_engine_raises() {
    proxy.editCreations(json -> json.replace("\"CpuQuota\":50000", "\"CpuQuota\":90000"));

    assertThatThrownBy(() -> unenforced(SandboxSpec.builder().cpus(0.5).build()))
        .hasMessageContaining("cannot enforce the spec's limits on [CPU]");
  }

  @Test
  void should_refuse_privileges_and_name_each() {
    drop("CapDrop|SecurityOpt|ReadonlyRootfs");

    assertRefused("has the capabilities", "gain privileges", "/ is not read-only");
  }

  @Test
  void should_allow_no_core_dump_on_an_engine_that_ignores_ulimits() {
    drop("Ulimits");

    assertThat(TestEngine.shell(runtime, "ulimit -H -c")).isEqualTo("0");
  }

  @Test
  void should_refuse_the_group_of_root() {
    proxy.editCreations(json -> json.replace("10001:10001", "10001:0"));

    assertRefused("ids [0, 10001]");
  }

  @Test
  void should_refuse_data_that_is_not_read_only() {
    TestEngine.needOnThisMachine();
    runtime.mountReadOnly(folder, "/shared data");
    drop("ReadOnly");

    assertRefused("/shared data is not read-only");
  }

  @Test
  void should_warn_of_a_writable_file_system_below_data() throws IOException {
    TestEngine.needOnThisMachine();
    Path below = Files.createDirectories(folder.resolve("data/sub"));
    Files.setPosixFilePermissions(below, PosixFilePermissions.fromString("rwxrwxrwx"));
    runtime.mountReadOnly(below.getParent(), "/data");
    proxy.editCreations(
        json ->
            json.replace("\"AttachStderr\":true,", "")
                .replace("\"Tmpfs\":{", "\"Tmpfs\":{\"/data/sub\":\"\","));

    try (CapturedLog log = new CapturedLog()) {
      assertThat(unenforced(SandboxSpec.defaults())).isEmpty();
      assertThat(log.warnings()).anyMatch(line -> line.contains("can write to /data/sub"));
    }
  }

  @Test
  void should_refuse_a_writable_mount_that_was_not_asked_for() {
    proxy.editCreations(
        json ->
            json.replace("\"AttachStderr\":true,", "")
                .replace("\"Tmpfs\":{", "\"Tmpfs\":{\"/extra\":\"\","));

    assertRefused("it can write to /extra");
  }

  @Test
  void should_refuse_a_network_that_was_not_asked_for() {
    String network = TestEngine.uniqueName().substring(0, 13);
    TestEngine.call(c -> c.createNetworkCmd().withName(network).withInternal(true).exec());
    try {
      proxy.editCreations(
          json ->
              json.replace("\"NetworkDisabled\":", "\"_\":")
                  .replace("\"NetworkMode\":\"none", "\"NetworkMode\":\"" + network));

      assertRefused("network interfaces [eth0]");
    } finally {
      TestEngine.call(c -> c.removeNetworkCmd(network).exec());
    }
  }

  @Test
  void should_refuse_the_hosts_kernel_in_place_of_gvisor() {
    TestEngine.needOciRuntime("runsc");
    runtime.ociRuntime("runsc");
    drop("Runtime");

    assertRefused("runs on the engine's kernel, not on that of runsc");
  }

  @Test
  void should_tell_kept_limits_from_dropped_ones_under_gvisor() {
    TestEngine.needOciRuntime("runsc");
    runtime.ociRuntime("runsc");
    assertThat(unenforced(SandboxSpec.defaults())).isEmpty();

    drop("Memory|MemorySwap|CpuQuota|PidsLimit");

    assertThat(unenforced(SandboxSpec.defaults()))
        .containsExactlyInAnyOrder(Limit.MEMORY, Limit.CPU, Limit.PROCESSES);
  }
}
