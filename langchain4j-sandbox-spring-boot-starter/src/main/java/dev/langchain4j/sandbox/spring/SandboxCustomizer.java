package dev.langchain4j.sandbox.spring;

import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;

/**
 * A bean that sets what no property can. Each runs after the properties, in bean order. A {@link
 * SandboxRuntimeCustomizer} does the same for the runtime.
 */
public interface SandboxCustomizer {
  /** A customizer that injects the {@link SandboxSpec} bean must leave this one out. */
  default void customize(SandboxSpec.Builder spec) {}

  default void customize(SandboxRegistry.Builder registry) {}

  default void customize(CodeInterpreter.Builder interpreter) {}
}
