package dev.langchain4j.sandbox.pandastack;

import dev.langchain4j.sandbox.contract.CheckpointContract;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag(Tiers.OTHER_TRANSPORT)
class PandaStackCheckpointIT extends CheckpointContract {
  @RegisterExtension static final StandIn standIn = new StandIn();

  @Override
  protected SandboxRuntime runtime() {
    return standIn.runtime().build();
  }
}
