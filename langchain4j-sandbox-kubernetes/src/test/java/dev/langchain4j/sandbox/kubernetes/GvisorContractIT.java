package dev.langchain4j.sandbox.kubernetes;

import dev.langchain4j.sandbox.contract.RuntimeContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;

class GvisorContractIT extends RuntimeContract {
  @Override
  protected SandboxRuntime runtime() {
    return TestCluster.runtime().runtimeClass("gvisor").build();
  }

  @Override
  protected boolean ordersShellStreams() {
    return false;
  }
}
