package dev.langchain4j.sandbox.docker;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;

/** What a registry would ask for. */
final class TestRequest {
  private TestRequest() {}

  static EnvironmentRequest.Builder of(String application, SandboxSpec spec) {
    return EnvironmentRequest.builder(spec).application(application).instance("test-instance");
  }

  static EnvironmentRequest pooled(String application) {
    return of(application, SandboxSpec.defaults()).build();
  }
}
