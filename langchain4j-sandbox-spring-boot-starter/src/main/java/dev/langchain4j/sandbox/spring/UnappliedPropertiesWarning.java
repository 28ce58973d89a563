package dev.langchain4j.sandbox.spring;

import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.spring.DeclaredProperties.Property;
import dev.langchain4j.sandbox.spring.SandboxProperties.RuntimeName;
import dev.langchain4j.sandbox.store.ApprovalStore;
import dev.langchain4j.sandbox.store.JournalStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;

/** Warns at start-up of each property that is set and not applied, since it may be a protection. */
record UnappliedPropertiesWarning(Environment environment, ConfigurableListableBeanFactory beans)
    implements SmartInitializingSingleton {
  private static final Logger log = LoggerFactory.getLogger(UnappliedPropertiesWarning.class);
  private static final String OWN_REGISTRY =
      "your SandboxRegistry bean replaces the starter's. Use a SandboxCustomizer instead";

  @Override
  public void afterSingletonsInstantiated() {
    for (Property property : DeclaredProperties.in(environment)) {
      reason(property)
          .ifPresent(
              reason ->
                  log.warn(
                      "{} is set but not applied: {}. It comes from {}",
                      property.name(),
                      reason,
                      property.origin()));
    }
  }

  private Optional<String> reason(Property property) {
    if (!property.known()) {
      return Optional.of("the starter has no such property. Check its spelling");
    }
    String name = property.name().replace(DeclaredProperties.PREFIX + ".", "");
    if (!hasBean(SandboxProperties.class)) {
      return when(!name.equals("enabled"), "langchain4j.sandbox.enabled turns the starter off");
    }
    SandboxProperties properties = beans.getBean(SandboxProperties.class);
    String group = name.split("\\.", 2)[0];
    return switch (group) {
      case "runtime" -> replacedRuntime();
      case "python", "docker", "kubernetes", "agentcore", "pandastack" ->
          replacedRuntime().or(() -> otherRuntime(group, properties.runtime()));
      case "spec" -> unusedSpec();
      case "application", "registry" ->
          when(!isStarters("sandboxRegistry"), OWN_REGISTRY).or(() -> overridden(name, properties));
      case "interpreter" ->
          when(
                  !isStarters("codeInterpreter"),
                  "your CodeInterpreter bean replaces the starter's. Use a SandboxCustomizer instead")
              .or(() -> overridden(name, properties));
      case "metrics" -> unusedMetrics(properties.metrics());
      case "artifacts" ->
          properties.artifacts().enabled()
              ? when(!hasBean(ArtifactAddresses.class), "this is not a Spring MVC application")
              : when(name.equals("artifacts.path"), ArtifactProperties.ENABLED + " is not true");
      default -> Optional.empty();
    };
  }

  private Optional<String> replacedRuntime() {
    return when(
        !isStarters("sandboxRuntime"),
        isStarters("sandboxRegistry")
            ? "your SandboxRuntime bean replaces the starter's. Use a SandboxRuntimeCustomizer instead"
            : OWN_REGISTRY);
  }

  private static Optional<String> otherRuntime(String group, RuntimeName runtime) {
    String chosen = runtime.name().toLowerCase(Locale.ROOT);
    List<String> readers =
        group.equals("python") ? List.of("namespace", "unisolated") : List.of(group);
    return when(!readers.contains(chosen), "langchain4j.sandbox.runtime is " + chosen);
  }

  private Optional<String> unusedSpec() {
    if (!isStarters("sandboxSpec")) {
      return Optional.of(
          "your SandboxSpec bean replaces the starter's. Use a SandboxCustomizer instead");
    }
    if (isStarters("sandboxRegistry")) {
      return Optional.empty();
    }
    beans.getBeansOfType(SandboxRegistry.class); // A lazy bean's dependencies are not known yet.
    return when(
        beans.getDependentBeans("sandboxSpec").length == 0,
        "your SandboxRegistry bean does not take the starter's SandboxSpec bean as a parameter");
  }

  private Optional<String> unusedMetrics(MetricsProperties metrics) {
    if (!isFrom(Monitoring.Meters.class, "sandboxMetrics")) {
      return Optional.of(
          "there is no MeterRegistry bean, or your SandboxMetrics bean replaces the starter's");
    }
    return when(metrics.tag() == null, "langchain4j.sandbox.metrics.tag is not set");
  }

  /** The properties that a bean or another property leaves without effect. */
  private Optional<String> overridden(String name, SandboxProperties properties) {
    return switch (name) {
      case "registry.store-folder" -> replacedBy(SandboxStore.class);
      case "registry.journal-folder" -> replacedBy(JournalStore.class);
      case "interpreter.approval-folder" -> replacedBy(ApprovalStore.class);
      case "registry.warm-pool-imports" ->
          when(
              properties.registry().warmPoolSize() == null,
              "langchain4j.sandbox.registry.warm-pool-size is not set");
      default -> Optional.empty();
    };
  }

  private Optional<String> replacedBy(Class<?> type) {
    return when(hasBean(type), "your " + type.getSimpleName() + " bean is used instead");
  }

  private boolean hasBean(Class<?> type) {
    return beans.getBeanNamesForType(type).length > 0;
  }

  private boolean isStarters(String bean) {
    return isFrom(SandboxBeans.class, bean);
  }

  /** The name alone does not tell, since an application may give its own bean the same one. */
  private boolean isFrom(Class<?> configuration, String bean) {
    return beans.containsBeanDefinition(bean)
        && configuration.getName().equals(beans.getBeanDefinition(bean).getFactoryBeanName());
  }

  private static Optional<String> when(boolean condition, String reason) {
    return condition ? Optional.of(reason) : Optional.empty();
  }
}
