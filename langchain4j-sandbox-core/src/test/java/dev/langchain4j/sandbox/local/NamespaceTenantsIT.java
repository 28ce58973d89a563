package dev.langchain4j.sandbox.local;

import dev.langchain4j.sandbox.contract.TenantsContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;

class NamespaceTenantsIT extends TenantsContract {
  @Override
  protected SandboxRuntime runtime() {
    return ThisMachine.namespaces();
  }
}
