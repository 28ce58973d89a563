package dev.langchain4j.sandbox.docker;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import java.time.Duration;
import java.util.Optional;

/** What a registry would ask for. */
record TestRequest(
    String application, Optional<String> digest, SandboxSpec spec, Duration startTimeout)
    implements EnvironmentRequest {
  static TestRequest pooled(String application) {
    return new TestRequest(
        application, Optional.empty(), SandboxSpec.defaults(), Duration.ofSeconds(60));
  }

  TestRequest ownedBy(String owner, SandboxSpec ownSpec) {
    return new TestRequest(application, Optional.of(owner), ownSpec, startTimeout);
  }

  TestRequest startingWithin(Duration timeout) {
    return new TestRequest(application, digest, spec, timeout);
  }

  @Override
  public boolean applicationNamed() {
    return true;
  }

  @Override
  public String instance() {
    return "test-instance";
  }

  @Override
  public boolean shareable() {
    return false;
  }

  @Override
  public Optional<Duration> idleTimeout() {
    return Optional.empty();
  }
}
