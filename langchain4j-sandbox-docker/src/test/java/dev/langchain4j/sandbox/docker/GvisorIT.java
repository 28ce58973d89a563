package dev.langchain4j.sandbox.docker;

import dev.langchain4j.sandbox.contract.IsolationContract;
import dev.langchain4j.sandbox.contract.RuntimeContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import org.junit.jupiter.api.Nested;

/** The contracts under gVisor, with the ways in which it differs. */
class GvisorIT {
  private static DockerRuntime gvisor() {
    TestEngine.needOciRuntime("runsc");
    return TestEngine.runtime().ociRuntime("runsc").build();
  }

  @Nested
  class Cells extends RuntimeContract {
    @Override
    protected SandboxRuntime runtime() {
      return gvisor();
    }

    @Override
    protected boolean ordersShellStreams() {
      return false;
    }
  }

  @Nested
  class Isolation extends IsolationContract {
    @Override
    protected SandboxRuntime runtime() {
      return gvisor();
    }

    @Override
    protected boolean memoryLimitEndsSandbox() {
      return true;
    }

    @Override
    protected boolean protectsSupervisor() {
      return false;
    }

    @Override
    protected boolean processLimitEndsSandbox() {
      return true;
    }
  }
}
