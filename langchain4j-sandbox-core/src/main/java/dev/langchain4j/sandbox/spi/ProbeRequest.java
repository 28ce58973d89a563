package dev.langchain4j.sandbox.spi;

import dev.langchain4j.sandbox.SandboxSpec;
import java.time.Duration;
import java.util.Optional;

/** Asks for an environment that belongs to nobody. */
record ProbeRequest(SandboxSpec spec) implements EnvironmentRequest {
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
  public boolean shareable() {
    return false;
  }

  @Override
  public Optional<Duration> idleTimeout() {
    return Optional.empty();
  }

  @Override
  public Duration startTimeout() {
    return Duration.ofSeconds(60);
  }
}
