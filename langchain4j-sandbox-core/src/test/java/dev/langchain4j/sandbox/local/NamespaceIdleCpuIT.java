package dev.langchain4j.sandbox.local;

import dev.langchain4j.sandbox.contract.IdleCpuContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;

class NamespaceIdleCpuIT extends IdleCpuContract {
  @Override
  protected SandboxRuntime runtime() {
    return ThisMachine.namespaces();
  }
}
