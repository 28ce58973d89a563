package dev.langchain4j.sandbox.docker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec.Limit;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TrialTest {
  private final Lockdown lockdown =
      new Lockdown(
          EngineKind.PODMAN,
          new ContainerOptions(null, null, Map.of(), Map.of(), false),
          new Images.Image("image", "id", Set.of(), false),
          "python3",
          Set.of());

  /** The messages are those of crun and runc. */
  @ParameterizedTest
  @CsvSource({
    "CPU, crun: the requested cgroup controller `cpu` is not available",
    "PROCESSES, crun: controller `pids` is not available under /sys/fs/cgroup/user.slice",
    "CPU, opening file `cpu.max` for writing: Permission denied",
    "MEMORY, openat2 /sys/fs/cgroup/user.slice/a.scope/memory.max: no such file or directory"
  })
  void should_try_once_more_without_a_limit_whose_controller_is_missing(Limit limit, String cause) {
    SandboxException refusal = new SandboxException(Reason.START_FAILED, cause);

    Lockdown second = Trial.alternative(lockdown, refusal).orElseThrow();

    assertThat(second.omitted()).containsExactly(limit);
    assertThat(Trial.alternative(second, refusal)).isEmpty();
  }

  @Test
  void should_give_up_no_limit_for_another_fault() {
    String cause = "failed to write \"1\": write /sys/fs/cgroup/a/memory.max: invalid argument";

    assertThat(Trial.alternative(lockdown, new SandboxException(Reason.START_FAILED, cause)))
        .isEmpty();
  }
}
