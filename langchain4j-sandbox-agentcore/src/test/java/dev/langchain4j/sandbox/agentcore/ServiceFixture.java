package dev.langchain4j.sandbox.agentcore;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A registry on the test server, whose faults end with each test. */
abstract class ServiceFixture extends ContractFixture {
  @RegisterExtension static final RunningService running = new RunningService();

  static TestService service() {
    return running.service;
  }

  @Override
  protected SandboxRuntime runtime() {
    return running.runtime;
  }

  /** Each registry from here is another instance of the same application. */
  @Override
  protected SandboxRegistry.Builder registry() {
    return super.registry().application("sales-chat");
  }

  /** The conversation's session, which must be the only one. */
  static ServedSession onlySession() {
    assertThat(service().ready()).hasSize(1);
    return service().ready().get(0);
  }

  @AfterEach
  void endFaults() {
    service().behave();
  }
}
