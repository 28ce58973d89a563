package dev.langchain4j.sandbox.kubernetes;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.Tiers;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag(Tiers.EXTENDED)
@Tag(Tiers.OTHER_ACCESS)
class GvisorIsolationIT extends PodIsolationContract {
  @Override
  protected List<Integer> memorySizes() {
    return List.of(512);
  }

  @Override
  KubernetesRuntime.Builder builder() {
    return TestCluster.runtime().runtimeClass("gvisor");
  }

  @Override
  protected boolean memoryLimitEndsSandbox() {
    return true;
  }

  @Override
  protected boolean protectsSupervisor() {
    return false;
  }

  /** The kubelet's podPidsLimit counts gVisor's own threads, several for each process. */
  @Override
  protected boolean processLimitEndsSandbox() {
    return true;
  }

  /** The supervisor steps in near the spec's limit, so that must come before the kubelet's. */
  @Test
  @Override
  @Tag(Tiers.ALWAYS)
  protected void should_stop_a_fork_bomb_that_a_shell_left_behind() {
    use(SandboxSpec.builder().processes(32));
    super.should_stop_a_fork_bomb_that_a_shell_left_behind();
  }
}
