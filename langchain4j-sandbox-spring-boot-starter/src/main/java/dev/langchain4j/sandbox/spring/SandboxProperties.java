package dev.langchain4j.sandbox.spring;

import dev.langchain4j.sandbox.local.NamespaceRuntime;
import dev.langchain4j.sandbox.local.UnisolatedRuntime;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.util.ClassUtils;

/**
 * All of the starter's properties. An unknown one is an error, so that a misspelt limit is not
 * silently left at its default.
 *
 * @param enabled Whether to set up sandboxes. If not, AI Services get no code tools and no engine
 *     is needed.
 * @param runtime Where sandboxes run. The unisolated runtime protects nothing.
 * @param application Keeps this application's sandboxes and stored state apart from others'.
 * @param python For the namespace and unisolated runtimes: Python 3.10 or later, as a name on the
 *     PATH or a path.
 */
@ConfigurationProperties(prefix = DeclaredProperties.PREFIX, ignoreUnknownFields = false)
record SandboxProperties(
    @DefaultValue("true") boolean enabled,
    @DefaultValue("docker") RuntimeName runtime,
    @Nullable String application,
    @DefaultValue("python3") String python,
    @DefaultValue @NestedConfigurationProperty SpecProperties spec,
    @DefaultValue @NestedConfigurationProperty RegistryProperties registry,
    @DefaultValue @NestedConfigurationProperty InterpreterProperties interpreter,
    @DefaultValue @NestedConfigurationProperty ArtifactProperties artifacts,
    @DefaultValue @NestedConfigurationProperty MetricsProperties metrics,
    @DefaultValue @NestedConfigurationProperty DockerProperties docker,
    @DefaultValue @NestedConfigurationProperty KubernetesProperties kubernetes,
    @DefaultValue @NestedConfigurationProperty AgentCoreProperties agentcore,
    @DefaultValue @NestedConfigurationProperty PandaStackProperties pandastack) {

  enum RuntimeName {
    DOCKER,
    NAMESPACE,
    UNISOLATED,
    KUBERNETES,
    AGENTCORE,
    PANDASTACK
  }

  SandboxRuntime createRuntime(RuntimeCustomizers customizers) {
    return switch (runtime) {
      case DOCKER -> docker.createRuntime(customizers);
      case NAMESPACE -> customizers.applyTo(NamespaceRuntime.builder().python(python)).build();
      case UNISOLATED -> customizers.applyTo(UnisolatedRuntime.builder().python(python)).build();
      case KUBERNETES -> {
        requireModule("kubernetes", "KubernetesRuntime");
        yield kubernetes.new Factory().create(customizers);
      }
      case AGENTCORE -> {
        requireModule("agentcore", "AgentCoreRuntime");
        yield agentcore.new Factory().create(customizers);
      }
      case PANDASTACK -> {
        requireModule("pandastack", "PandaStackRuntime");
        yield pandastack.new Factory().create(customizers);
      }
    };
  }

  private static void requireModule(String module, String type) {
    if (!ClassUtils.isPresent(
        "dev.langchain4j.sandbox." + module + "." + type,
        SandboxProperties.class.getClassLoader())) {
      throw new InvalidConfigurationPropertyValueException(
          "langchain4j.sandbox.runtime",
          module,
          "Add the dependency dev.langchain4j.sandbox:langchain4j-sandbox-" + module);
    }
  }
}
