package dev.langchain4j.sandbox.spring;

/**
 * A bean that changes the builder of the runtime that the properties choose. Each runs after the
 * properties, in bean order. One for another runtime's builder is not called.
 *
 * <pre>{@code
 * SandboxRuntimeCustomizer<DockerRuntime.Builder> packages() {
 *   return docker -> docker.image(SandboxImage.standard().pip("polars"));
 * }
 * }</pre>
 *
 * @param <B> the {@code Builder} of {@code DockerRuntime}, {@code KubernetesRuntime}, {@code
 *     AgentCoreRuntime}, {@code PandaStackRuntime}, {@code NamespaceRuntime} or {@code
 *     UnisolatedRuntime}
 */
@FunctionalInterface
public interface SandboxRuntimeCustomizer<B> {
  void customize(B builder);
}
