package dev.langchain4j.sandbox.pandastack;

import dev.langchain4j.sandbox.contract.RuntimeContract;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag(Tiers.OTHER_TRANSPORT)
@Tag(Tiers.OTHER_ACCESS)
class PandaStackContractIT extends RuntimeContract {
  @RegisterExtension static final StandIn standIn = new StandIn();

  @Override
  protected SandboxRuntime runtime() {
    return standIn.runtime().build();
  }
}
