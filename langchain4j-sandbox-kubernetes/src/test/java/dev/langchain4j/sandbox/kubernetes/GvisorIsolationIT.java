package dev.langchain4j.sandbox.kubernetes;

class GvisorIsolationIT extends PodIsolationContract {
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
