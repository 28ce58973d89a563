package dev.langchain4j.sandbox.local;

import dev.langchain4j.sandbox.contract.CellCasesContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;

class NamespaceCellCasesIT extends CellCasesContract {
  @Override
  protected SandboxRuntime runtime() {
    return ThisMachine.namespaces();
  }
}
