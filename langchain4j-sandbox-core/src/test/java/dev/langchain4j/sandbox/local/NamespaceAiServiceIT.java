package dev.langchain4j.sandbox.local;

import dev.langchain4j.sandbox.contract.AiServiceContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;

class NamespaceAiServiceIT extends AiServiceContract {
  @Override
  protected SandboxRuntime runtime() {
    return ThisMachine.namespaces();
  }
}
