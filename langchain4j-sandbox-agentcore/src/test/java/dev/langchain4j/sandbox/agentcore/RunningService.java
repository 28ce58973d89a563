package dev.langchain4j.sandbox.agentcore;

import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A test server and a runtime on it, from before a class's registry opens until it has closed. */
final class RunningService implements BeforeAllCallback, AfterAllCallback {
  TestService service;
  AgentCoreRuntime runtime;

  @Override
  public void beforeAll(ExtensionContext context) {
    service = new TestService();
    runtime = service.runtime().build();
  }

  @Override
  public void afterAll(ExtensionContext context) {
    if (service != null) {
      service.close();
      service = null;
    }
  }
}
