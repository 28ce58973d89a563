package dev.langchain4j.sandbox.docker;

import dev.langchain4j.sandbox.contract.IsolationContract;
import dev.langchain4j.sandbox.contract.RuntimeContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import org.junit.jupiter.api.Nested;

/** The contracts, on an image with only Python's standard library. */
class BarePythonIT {
  @Nested
  class Cells extends RuntimeContract {
    @Override
    protected SandboxRuntime runtime() {
      return TestEngine.runtime().image(TestEngine.BARE_IMAGE).build();
    }
  }

  @Nested
  class Isolation extends IsolationContract {
    @Override
    protected SandboxRuntime runtime() {
      return TestEngine.runtime().image(TestEngine.BARE_IMAGE).build();
    }
  }
}
