package dev.langchain4j.sandbox.kubernetes;

import dev.langchain4j.sandbox.contract.RuntimeContract;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import org.junit.jupiter.api.Tag;

@Tag(Tiers.EXTENDED)
@Tag(Tiers.OTHER_ACCESS)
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
