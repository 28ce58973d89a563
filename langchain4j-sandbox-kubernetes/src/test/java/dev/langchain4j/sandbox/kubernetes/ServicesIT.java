package dev.langchain4j.sandbox.kubernetes;

import dev.langchain4j.sandbox.contract.ServicesContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;

class ServicesIT extends ServicesContract {
  @Override
  protected SandboxRuntime runtime() {
    return TestCluster.runtime().networkPolicyEnforced(true).build();
  }
}
