package dev.langchain4j.sandbox.docker;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.IsolationContract;
import dev.langchain4j.sandbox.contract.RuntimeContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/**
 * The runtime and isolation contracts on a current engine. Nothing copies the default image there,
 * so the runtime builds it through that engine's API, once for each tag.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class EngineContracts {
  private final CurrentEngine engine;

  EngineContracts(CurrentEngine engine) {
    this.engine = engine;
  }

  @BeforeAll
  @Timeout(value = 40, unit = MINUTES)
  void buildTheDefaultImage() {
    try (SandboxRegistry sandboxes = SandboxRegistry.on(engine.runtime().build())) {
      assertThat(sandboxes.capabilities().packages()).contains("pandas", "python-docx");
    }
  }

  @Nested
  class Cells extends RuntimeContract {
    @Override
    protected SandboxRuntime runtime() {
      return engine.runtime().build();
    }
  }

  @Nested
  class Isolation extends IsolationContract {
    @Override
    protected SandboxRuntime runtime() {
      return engine.runtime().build();
    }
  }
}
