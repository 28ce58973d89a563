package dev.langchain4j.sandbox.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.metrics.SandboxMetrics;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentInfo;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.sandbox.spring.chat.ChatApplication;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ReflectionUtils;

class MonitoringTest {
  private static final class Engine implements SandboxRuntime {
    private final FakeRuntime fake = FakeRuntime.create();
    volatile boolean down;

    @Override
    public Capabilities prepare(SandboxSpec spec) {
      requireUp();
      return fake.prepare(spec);
    }

    @Override
    public Environment acquire(EnvironmentRequest request) {
      return fake.acquire(request);
    }

    @Override
    public List<EnvironmentInfo> list(String application) {
      requireUp();
      return List.of();
    }

    private void requireUp() {
      if (down) {
        throw new SandboxException(SandboxException.Reason.UNAVAILABLE, "The engine is gone");
      }
    }
  }

  private final Engine engine = new Engine();
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner().withBean(Engine.class, () -> engine);
  private final ApplicationContextRunner withActuator =
      runner
          .withUserConfiguration(ChatApplication.class)
          .withPropertyValues("management.endpoints.web.exposure.include=health");
  private final ApplicationContextRunner alone =
      runner.withConfiguration(AutoConfigurations.of(SandboxAutoConfiguration.class));

  @Test
  void should_report_the_runtimes_state_in_the_health_endpoint() {
    withActuator.run(
        context -> {
          context.getBean(SandboxRegistry.class).get(ChatMemoryId.of("alice")).run("1");

          assertThat(health(context).path("status").asText()).isEqualTo("UP");
          assertThat(health(context).at("/details/runtime").asText()).isEqualTo("FakeRuntime");
          assertThat(health(context).at("/details/sandboxes").asInt()).isOne();

          engine.down = true;

          assertThat(health(context).path("status").asText()).isEqualTo("DOWN");
          assertThat(health(context).at("/details/reason").asText()).isEqualTo("UNAVAILABLE");
        });
  }

  @Test
  void should_come_up_without_the_engine_and_turn_healthy_with_a_lazy_start() {
    engine.down = true;
    withActuator
        .withPropertyValues(
            "langchain4j.sandbox.registry.lazy-start=true",
            "langchain4j.sandbox.registry.ready-timeout=1m")
        .run(
            context -> {
              await().until(() -> health(context).toString().contains("The engine is gone"));
              assertThat(health(context).path("status").asText()).isEqualTo("DOWN");

              engine.down = false;

              await().until(() -> health(context).path("status").asText().equals("UP"));
              context.getBean(SandboxRegistry.class).get(ChatMemoryId.of("alice")).run("1");
            });
  }

  @Test
  void should_keep_meters_in_actuators_registry() {
    withActuator.run(
        context -> {
          MeterRegistry meters = context.getBean(MeterRegistry.class);

          context.getBean(SandboxRegistry.class).get(ChatMemoryId.of("alice")).run("1");

          await()
              .ignoreExceptions()
              .until(() -> meters.get("sandbox.executions").timer().count() == 1);
          assertThat(meters.get("sandbox.live").gauge().value()).isOne();
        });
  }

  @Test
  void should_tag_the_meters_and_observe_cells_in_actuators_registries() {
    withActuator
        .withPropertyValues(
            "langchain4j.sandbox.spec.metadata.tenant=acme",
            "langchain4j.sandbox.metrics.tag=tenant",
            "management.observations.enable.sandbox.start=false")
        .run(
            context -> {
              MeterRegistry meters = context.getBean(MeterRegistry.class);

              context.getBean(SandboxRegistry.class).get(ChatMemoryId.of("alice")).run("1");

              assertThat(meters.get("sandbox.live").tag("tenant", "acme").gauge().value()).isOne();
              assertThat(meters.get("sandbox.cell").tag("sandbox.outcome", "ok").timer().count())
                  .isOne();
              assertThat(meters.find("sandbox.start").timer()).isNull();
            });
  }

  @Test
  void should_name_a_metrics_property_that_is_out_of_range() {
    for (String property : List.of("tag=status", "max-tag-values=0")) {
      alone
          .withBean(SimpleMeterRegistry.class)
          .withPropertyValues("langchain4j.sandbox.metrics." + property)
          .run(
              context ->
                  assertThat(context)
                      .getFailure()
                      .hasStackTraceContaining("sandbox.metrics." + property.split("=", 2)[0]));
    }
  }

  @Test
  void should_let_the_application_turn_off_or_replace_them() {
    for (String name : List.of("sandbox", "defaults")) {
      alone
          .withPropertyValues("management.health." + name + ".enabled=false")
          .run(context -> assertThat(context).doesNotHaveBean("sandboxHealthIndicator"));
    }
    SandboxMetrics own = SandboxMetrics.in(new SimpleMeterRegistry());
    alone
        .withBean("sandboxHealthIndicator", String.class, () -> "own")
        .withBean(SimpleMeterRegistry.class)
        .withBean("own", SandboxMetrics.class, () -> own)
        .run(
            context -> {
              assertThat(context).getBean("sandboxHealthIndicator").isEqualTo("own");
              assertThat(context).getBean(SandboxMetrics.class).isSameAs(own);
            });
  }

  @Test
  void should_start_without_actuator_and_micrometer() {
    alone
        .withClassLoader(
            new FilteredClassLoader(
                "io.micrometer",
                "org.springframework.boot.actuate",
                "org.springframework.boot.health"))
        .run(
            context ->
                assertThat(context)
                    .hasSingleBean(CodeInterpreter.class)
                    .doesNotHaveBean("sandboxMetrics")
                    .doesNotHaveBean("sandboxObservations")
                    .doesNotHaveBean("sandboxHealthIndicator"));
  }

  /** By reflection, since the endpoint's package differs between Spring Boot 3 and 4. */
  private static JsonNode health(ApplicationContext context) {
    Object endpoint = context.getBean("healthEndpoint");
    Object health =
        ReflectionUtils.invokeMethod(
            ReflectionUtils.findMethod(endpoint.getClass(), "healthForPath", String[].class),
            endpoint,
            (Object) new String[] {"sandbox"});
    return new ObjectMapper().valueToTree(health);
  }
}
