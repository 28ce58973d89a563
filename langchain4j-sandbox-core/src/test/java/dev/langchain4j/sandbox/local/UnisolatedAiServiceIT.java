package dev.langchain4j.sandbox.local;

import dev.langchain4j.sandbox.contract.AiServiceContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;

class UnisolatedAiServiceIT extends AiServiceContract {
  @Override
  protected SandboxRuntime runtime() {
    return ThisMachine.unisolated();
  }
}
