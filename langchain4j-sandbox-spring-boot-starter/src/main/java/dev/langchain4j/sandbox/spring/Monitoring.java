package dev.langchain4j.sandbox.spring;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxObservations;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.metrics.SandboxMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Meters, observations and the health indicator, each only if the application has the library for
 * it.
 */
final class Monitoring {
  private static final String HEALTH_ENABLED =
      "${management.health.sandbox.enabled:${management.health.defaults.enabled:true}}";

  private Monitoring() {}

  /** Listing asks the runtime and starts nothing. A full registry is busy, not unhealthy. */
  private static Report check(SandboxRegistry registry) {
    Map<String, Object> details = new LinkedHashMap<>();
    try {
      registry.awaitReady(Duration.ZERO);
      details.put("runtime", registry.capabilities().name());
      details.put("sandboxes", registry.list().size());
      return new Report("UP", details);
    } catch (SandboxException e) {
      details.put("reason", e.reason().name());
      details.put("error", String.valueOf(e.getMessage()));
      return new Report("DOWN", details);
    }
  }

  private record Report(String status, Map<String, Object> details) {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterRegistry.class)
  static class Meters {
    @Bean
    @ConditionalOnBean(MeterRegistry.class)
    @ConditionalOnMissingBean
    SandboxMetrics sandboxMetrics(MeterRegistry meters, SandboxProperties properties) {
      MetricsProperties metrics = properties.metrics();
      return new PropertyApplier("metrics")
          .map("tag", metrics.tag(), key -> SandboxMetrics.in(meters, key, metrics.maxTagValues()))
          .orElseGet(() -> SandboxMetrics.in(meters));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ObservationRegistry.class)
  static class Observations {
    @Bean
    @ConditionalOnBean(ObservationRegistry.class)
    @ConditionalOnMissingBean
    SandboxObservations sandboxObservations(ObservationRegistry observations) {
      return SandboxObservations.in(observations);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(org.springframework.boot.actuate.health.HealthIndicator.class)
  @ConditionalOnExpression(HEALTH_ENABLED)
  static class Boot3Health {
    @Bean
    @ConditionalOnMissingBean(name = "sandboxHealthIndicator")
    org.springframework.boot.actuate.health.HealthIndicator sandboxHealthIndicator(
        SandboxRegistry registry) {
      return () -> {
        Report report = check(registry);
        return org.springframework.boot.actuate.health.Health.status(report.status())
            .withDetails(report.details())
            .build();
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(HealthIndicator.class)
  @ConditionalOnExpression(HEALTH_ENABLED)
  static class Boot4Health {
    @Bean
    @ConditionalOnMissingBean(name = "sandboxHealthIndicator")
    HealthIndicator sandboxHealthIndicator(SandboxRegistry registry) {
      return () -> {
        Report report = check(registry);
        return Health.status(report.status()).withDetails(report.details()).build();
      };
    }
  }
}
