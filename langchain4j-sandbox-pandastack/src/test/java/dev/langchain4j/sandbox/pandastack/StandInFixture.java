package dev.langchain4j.sandbox.pandastack;

import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A registry on the stand-in. Each further one is another instance of the same application. */
abstract class StandInFixture extends ContractFixture {
  static final String APPLICATION = "sales-chat";

  @RegisterExtension static final StandIn standIn = new StandIn();

  @Override
  protected SandboxRuntime runtime() {
    return standIn.runtime().build();
  }

  @Override
  protected SandboxRegistry.Builder registry() {
    return super.registry().application(APPLICATION);
  }

  /** Kills the one sandbox's supervisor, and leaves its machine running. */
  static void killSupervisor() {
    standIn.asRoot("kill -9 $(grep -oP 'pid.: \\K\\d+' /run/langchain4j-sandbox/record.json)");
  }

  /** The fixture deletes the conversations after this, which a fault must not hinder. */
  @AfterEach
  void endFaults() {
    standIn.order("behave", Map.of());
  }
}
