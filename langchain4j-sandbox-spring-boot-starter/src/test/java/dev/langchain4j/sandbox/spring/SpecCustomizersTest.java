package dev.langchain4j.sandbox.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;

class SpecCustomizersTest {
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(SandboxAutoConfiguration.class))
          .withBean(FakeRuntime.class, FakeRuntime::create)
          .withPropertyValues("langchain4j.sandbox.spec.metadata.team=sales");

  record Tenants(SandboxSpec spec) implements SandboxCustomizer {
    @Override
    public void customize(SandboxRegistry.Builder registry) {
      registry.specPerConversation(id -> spec.toBuilder().metadata("tenant", "acme").build());
    }
  }

  static class ByParameter {
    @Bean
    SandboxCustomizer tenants(SandboxSpec spec) {
      return new Tenants(spec);
    }
  }

  static class ByField {
    @Autowired SandboxSpec spec;

    @Bean
    SandboxCustomizer tenants() {
      return new Tenants(spec);
    }
  }

  record Label(String value) implements SandboxCustomizer {
    @Override
    public void customize(SandboxSpec.Builder spec) {
      spec.metadata("order", value);
    }
  }

  static class Labels {
    @Bean
    @Order(2)
    SandboxCustomizer declaredFirst() {
      return new Label("last");
    }

    @Bean
    @Order(1)
    SandboxCustomizer declaredLast() {
      return new Label("first");
    }
  }

  static class OwnRegistry {
    @Bean
    SandboxRegistry registry(FakeRuntime runtime, SandboxSpec spec) {
      return SandboxRegistry.builder().runtime(runtime).spec(spec).build();
    }
  }

  record Circular(SandboxSpec spec) implements SandboxCustomizer {
    @Override
    public void customize(SandboxSpec.Builder builder) {
      builder.memoryBytes(spec.memoryBytes() / 2);
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {Tenants.class, ByParameter.class, ByField.class})
  void should_give_a_customizer_the_spec_that_the_others_made(Class<?> tenants) {
    ApplicationContextRunner eager = runner.withUserConfiguration(tenants, Labels.class);

    assertDerivedSpec(eager);
    // This makes the spec before the customizer, where an eager start makes it within.
    assertDerivedSpec(eager.withBean(LazyInitializationBeanFactoryPostProcessor.class));
  }

  private static void assertDerivedSpec(ApplicationContextRunner application) {
    application.run(
        context -> {
          SandboxRegistry sandboxes = context.getBean(SandboxRegistry.class);

          assertThat(sandboxes.get(ChatMemoryId.of("ann")).run("1").metadata())
              .isEqualTo(Map.of("team", "sales", "order", "last", "tenant", "acme"));
        });
  }

  @Test
  void should_refuse_a_customizer_that_would_change_the_spec_that_it_was_given() {
    assertRefused(runner);
    assertRefused(runner.withUserConfiguration(OwnRegistry.class));
  }

  private static void assertRefused(ApplicationContextRunner application) {
    application
        .withBean("halving", Circular.class)
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .hasStackTraceContaining("'halving' depends on the SandboxSpec bean"));
  }
}
