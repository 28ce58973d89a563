package dev.langchain4j.sandbox.local;

import dev.langchain4j.sandbox.contract.IsolationContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;

class NamespaceIsolationIT extends IsolationContract {
  @Override
  protected SandboxRuntime runtime() {
    return ThisMachine.namespacesWithCgroups();
  }
}
