package dev.langchain4j.sandbox.local;

import dev.langchain4j.sandbox.contract.IncidentsContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.util.List;

class NamespaceIncidentsIT extends IncidentsContract {
  private final List<ProcessHandle> others = ProcessHandle.current().children().toList();

  @Override
  protected SandboxRuntime runtime() {
    return ThisMachine.namespacesWithCgroups();
  }

  @Override
  protected void kill(String sandboxId) {
    ProcessHandle.current()
        .children()
        .filter(child -> !others.contains(child))
        .forEach(ProcessHandle::destroyForcibly);
  }
}
