package dev.langchain4j.sandbox.docker;

import dev.langchain4j.sandbox.contract.CheckpointContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;

/** A long contract is kept out of {@link RuncIT}, so that another JVM can run it meanwhile. */
class RuncCheckpointIT extends CheckpointContract {
  @Override
  protected SandboxRuntime runtime() {
    return TestEngine.runtime().build();
  }
}
