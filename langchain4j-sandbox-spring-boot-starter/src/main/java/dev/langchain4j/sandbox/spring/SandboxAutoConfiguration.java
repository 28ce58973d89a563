package dev.langchain4j.sandbox.spring;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;

/**
 * Makes a runtime, a spec, a registry and an interpreter from the {@code langchain4j.sandbox}
 * properties. A bean of the application's own replaces each. Start-up warns of every property that
 * is set and not applied.
 */
@AutoConfiguration(
    afterName = {
      "org.springframework.boot.actuate.autoconfigure.observation.ObservationAutoConfiguration",
      "org.springframework.boot.micrometer.observation.autoconfigure.ObservationAutoConfiguration",
      "org.springframework.boot.actuate.autoconfigure.metrics.CompositeMeterRegistryAutoConfiguration",
      "org.springframework.boot.micrometer.metrics.autoconfigure.CompositeMeterRegistryAutoConfiguration"
    })
@Import(SandboxBeans.class)
public final class SandboxAutoConfiguration {
  SandboxAutoConfiguration() {}

  @Bean
  UnappliedPropertiesWarning sandboxUnappliedPropertiesWarning(
      Environment environment, ConfigurableListableBeanFactory beans) {
    return new UnappliedPropertiesWarning(environment, beans);
  }
}
