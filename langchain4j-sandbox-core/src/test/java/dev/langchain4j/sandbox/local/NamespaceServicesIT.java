package dev.langchain4j.sandbox.local;

import dev.langchain4j.sandbox.contract.ServicesContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;

class NamespaceServicesIT extends ServicesContract {
  @Override
  protected SandboxRuntime runtime() {
    return ThisMachine.namespaces();
  }
}
