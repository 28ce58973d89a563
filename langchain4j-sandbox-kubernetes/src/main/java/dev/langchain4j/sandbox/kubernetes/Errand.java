package dev.langchain4j.sandbox.kubernetes;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import java.time.Duration;
import java.util.Optional;

/** The runtime's own short stay in a pod: to describe it, or to end it. */
record Errand(SandboxSpec spec, boolean shareable, Duration startTimeout)
    implements EnvironmentRequest {
  /** A pod of its own, whose node may have to pull the image first. */
  static Errand probe(SandboxSpec spec) {
    return new Errand(EnvironmentRequest.probe(spec).spec(), false, Duration.ofMinutes(5));
  }

  /** A conversation's running pod. */
  static Errand visit() {
    return new Errand(SandboxSpec.defaults(), true, Duration.ofSeconds(5));
  }

  @Override
  public String application() {
    return "probe";
  }

  @Override
  public boolean applicationNamed() {
    return true;
  }

  @Override
  public String instance() {
    return "probe";
  }

  @Override
  public Optional<String> digest() {
    return Optional.empty();
  }

  @Override
  public Optional<Duration> idleTimeout() {
    return Optional.empty();
  }
}
