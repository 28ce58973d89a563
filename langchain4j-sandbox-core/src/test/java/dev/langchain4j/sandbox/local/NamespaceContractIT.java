package dev.langchain4j.sandbox.local;

import dev.langchain4j.sandbox.contract.RuntimeContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;

class NamespaceContractIT extends RuntimeContract {
  @Override
  protected SandboxRuntime runtime() {
    return ThisMachine.namespaces();
  }
}
