package dev.langchain4j.sandbox.agentcore;

import dev.langchain4j.sandbox.contract.CheckpointContract;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag(Tiers.OTHER_TRANSPORT)
class AgentCoreCheckpointIT extends CheckpointContract {
  @RegisterExtension static final RunningService running = new RunningService();

  @Override
  protected SandboxRuntime runtime() {
    return running.runtime;
  }

  @Override
  protected boolean enforcesLimits() {
    return false;
  }
}
