package dev.langchain4j.sandbox.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.spi.SandboxRuntime;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class RuntimeChoiceTest {
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(SandboxAutoConfiguration.class));

  /** Only a registry makes a runtime connect, and with lazy beans none is built. */
  private final ApplicationContextRunner unconnected =
      runner.withInitializer(
          context ->
              context.addBeanFactoryPostProcessor(
                  new LazyInitializationBeanFactoryPostProcessor()));

  @ParameterizedTest
  @CsvSource({
    "enabled=true, DockerRuntime",
    "runtime=namespace, NamespaceRuntime",
    "runtime=unisolated, UnisolatedRuntime"
  })
  void should_make_the_chosen_runtime(String property, String type) {
    unconnected
        .withPropertyValues("langchain4j.sandbox." + property)
        .run(
            context ->
                assertThat(context.getBean(SandboxRuntime.class).getClass().getSimpleName())
                    .isEqualTo(type));
  }

  @Test
  void should_fail_at_start_up_if_the_runtime_cannot_work() {
    runner
        .withPropertyValues(
            "langchain4j.sandbox.runtime=unisolated", "langchain4j.sandbox.python=/no/such/python")
        .run(context -> assertThat(context).getFailure().hasMessageContaining("/no/such/python"));
  }
}
