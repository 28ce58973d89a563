package dev.langchain4j.sandbox.docker;

import dev.langchain4j.sandbox.contract.AiServiceContract;
import dev.langchain4j.sandbox.contract.AnnouncementsContract;
import dev.langchain4j.sandbox.contract.IncidentsContract;
import dev.langchain4j.sandbox.contract.IsolationContract;
import dev.langchain4j.sandbox.contract.PreloadContract;
import dev.langchain4j.sandbox.contract.RuntimeContract;
import dev.langchain4j.sandbox.contract.TenantsContract;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import org.junit.jupiter.api.Nested;

/** The contracts, with every default. */
class RuncIT {
  @Nested
  class Cells extends RuntimeContract {
    @Override
    protected SandboxRuntime runtime() {
      return TestEngine.runtime().build();
    }
  }

  @Nested
  class Incidents extends IncidentsContract {
    @Override
    protected SandboxRuntime runtime() {
      return TestEngine.runtime().build();
    }

    @Override
    protected void kill(String sandboxId) {
      TestEngine.call(docker -> docker.killContainerCmd(ContainerRecord.name(sandboxId)).exec());
    }
  }

  @Nested
  class Preloading extends PreloadContract {
    @Override
    protected SandboxRuntime runtime() {
      return TestEngine.runtime().build();
    }
  }

  @Nested
  class Isolation extends IsolationContract {
    @Override
    protected SandboxRuntime runtime() {
      return TestEngine.runtime().build();
    }
  }

  @Nested
  class Announcements extends AnnouncementsContract {
    @Override
    protected SandboxRuntime runtime() {
      return TestEngine.runtime().build();
    }
  }

  @Nested
  class Tenants extends TenantsContract {
    @Override
    protected SandboxRuntime runtime() {
      TestEngine.needOnThisMachine();
      return TestEngine.runtime().build();
    }
  }

  @Nested
  class AiService extends AiServiceContract {
    @Override
    protected SandboxRuntime runtime() {
      return TestEngine.runtime().build();
    }
  }
}
