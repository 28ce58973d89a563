package dev.langchain4j.sandbox.kubernetes;

import java.util.List;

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
}
