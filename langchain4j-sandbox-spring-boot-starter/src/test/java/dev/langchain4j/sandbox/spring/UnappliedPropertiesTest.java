package dev.langchain4j.sandbox.spring;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.Prerequisites;
import dev.langchain4j.sandbox.store.ApprovalStore;
import dev.langchain4j.sandbox.store.JournalStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.SystemEnvironmentPropertySource;

class UnappliedPropertiesTest {
  private static final Pattern WARNING =
      Pattern.compile("WARN] langchain4j\\.sandbox\\.(\\S+) is set but not applied");

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(SandboxAutoConfiguration.class));
  private final ApplicationContextRunner ownRuntime =
      runner.withBean("sandboxRuntime", FakeRuntime.class, FakeRuntime::create);
  private final Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
  private final ListAppender<ILoggingEvent> log = new ListAppender<>();

  static class RegistryWithTheSpec {
    @Bean
    SandboxRegistry sandboxRegistry(SandboxSpec spec) {
      return SandboxRegistry.builder().runtime(FakeRuntime.create()).spec(spec).build();
    }
  }

  @BeforeEach
  void captureTheLog() {
    log.start();
    root.addAppender(log);
  }

  @AfterEach
  void releaseTheLog() {
    root.detachAppender(log);
  }

  @Test
  void should_name_what_the_applications_runtime_leaves_out() {
    assertThat(warnings(ownRuntime, "runtime=docker", "docker.ociRuntime=runsc", "spec.cpus=2"))
        .containsExactlyInAnyOrder("runtime", "docker.oci-runtime");
    assertThat(output()).contains("your SandboxRuntime bean");
  }

  @Test
  void should_name_artifact_properties_that_give_no_controller() {
    assertThat(warnings(ownRuntime, "artifacts.path=/files", "artifacts.enabled=false"))
        .containsExactly("artifacts.path");
    assertThat(warnings(ownRuntime, "artifacts.enabled=true")).contains("artifacts.enabled");
    assertThat(output()).contains("not a Spring MVC application");
  }

  @Test
  void should_name_metrics_properties_that_give_no_tag() {
    ApplicationContextRunner withMeters = ownRuntime.withBean(SimpleMeterRegistry.class);

    assertThat(warnings(withMeters, "metrics.tag=tenant", "metrics.max-tag-values=5")).isEmpty();
    assertThat(warnings(withMeters, "metrics.max-tag-values=5")).contains("metrics.max-tag-values");
    assertThat(warnings(ownRuntime, "metrics.tag=tenant")).contains("metrics.tag");
  }

  @Test
  void should_name_what_the_applications_registry_leaves_out() {
    assertThat(
            warnings(
                runner.withBean(
                    SandboxRegistry.class, () -> SandboxRegistry.on(FakeRuntime.create())),
                "application=sales",
                "docker.network=bridge",
                "registry.max-sandboxes=2",
                "spec.cpus=2",
                "interpreter.send-images=true"))
        .containsExactlyInAnyOrder(
            "application", "docker.network", "registry.max-sandboxes", "spec.cpus");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void should_accept_a_spec_that_the_applications_registry_takes(boolean lazy) {
    ApplicationContextRunner application = runner.withUserConfiguration(RegistryWithTheSpec.class);
    if (lazy) {
      application = application.withBean(LazyInitializationBeanFactoryPostProcessor.class);
    }

    assertThat(warnings(application, "spec.cpus=2", "registry.max-waiting=1"))
        .containsExactly("registry.max-waiting");
  }

  @Test
  void should_name_what_the_applications_spec_and_interpreter_leave_out_but_show_no_value() {
    try (SandboxRegistry registry = SandboxRegistry.on(FakeRuntime.create())) {
      assertThat(
              warnings(
                  ownRuntime
                      .withBean(SandboxSpec.class, SandboxSpec::defaults)
                      .withBean(
                          CodeInterpreter.class,
                          () -> CodeInterpreter.builder().registry(registry).build()),
                  "spec.package-index=https://user:hunter2@mirror.example.com/",
                  "spec.metadata.team=sales",
                  "spec.allowed-hosts[0]=example.com",
                  "interpreter.scope=run",
                  "registry.max-waiting=1"))
          .containsExactlyInAnyOrder(
              "spec.package-index",
              "spec.metadata.team",
              "spec.allowed-hosts",
              "interpreter.scope");
    }
    assertThat(output()).doesNotContain("hunter2");
  }

  @Test
  void should_name_the_properties_of_the_runtimes_that_were_not_chosen() {
    assertThat(
            warnings(
                runner,
                "runtime=unisolated",
                "python=" + Prerequisites.python(),
                "docker.oci-runtime=runsc",
                "kubernetes.runtime-class=gvisor",
                "agentcore.network-open=false"))
        .containsExactlyInAnyOrder(
            "docker.oci-runtime", "kubernetes.runtime-class", "agentcore.network-open");
    assertThat(output()).contains("runtime is unisolated");
  }

  @Test
  void should_name_what_a_store_bean_or_a_missing_pool_leaves_out(@TempDir Path folder) {
    assertThat(
            warnings(
                ownRuntime
                    .withBean(SandboxStore.class, () -> SandboxStore.inFolder(folder))
                    .withBean(JournalStore.class, () -> JournalStore.inFolder(folder))
                    .withBean(ApprovalStore.class, () -> ApprovalStore.inFolder(folder)),
                "application=sales",
                "registry.store-folder=" + folder,
                "registry.journal-folder=" + folder,
                "interpreter.approval-folder=" + folder,
                "registry.warm-pool-imports=json"))
        .containsExactlyInAnyOrder(
            "registry.store-folder",
            "registry.journal-folder",
            "interpreter.approval-folder",
            "registry.warm-pool-imports");
  }

  @Test
  void should_name_environment_variables_and_system_properties_that_are_misspelt_or_left_out() {
    Map<String, Object> variables =
        Map.of(
            "LANGCHAIN4J_SANDBOX_SPEC_MEMROY",
            "1GB",
            "LANGCHAIN4J_SANDBOX_REGISTRY_WARM_POOLSIZE",
            "2",
            "LANGCHAIN4J_SANDBOX_DOCKER_OCI_RUNTIME",
            "runsc",
            "LANGCHAIN4J_SANDBOX_DOCKER_APITIMEOUT",
            "1s",
            "LANGCHAIN4J_SANDBOX_DOCKER_MOUNTS_0_SOURCE",
            "/data",
            "LANGCHAIN4J_SANDBOX_DOCKER_MOUNTS_0_WRITABLE",
            "true",
            "LANGCHAIN4J_SANDBOX_SPEC_IDLE_TIMEOUT",
            "5m",
            "LANGCHAIN4J_SANDBOX_SPEC_MAXCODE",
            "2KB",
            "LANGCHAIN4J_SANDBOX_SPEC_ALLOWEDHOSTS_0",
            "example.com",
            "LANGCHAIN4J_SANDBOX_SPEC_METADATA_TEAM",
            "sales");
    ApplicationContextRunner application =
        ownRuntime
            .withSystemProperties("langchain4j.sandbox.spec.cpu=2")
            .withInitializer(
                context ->
                    context
                        .getEnvironment()
                        .getPropertySources()
                        .addLast(
                            new SystemEnvironmentPropertySource("systemEnvironment", variables)));

    assertThat(warnings(application))
        .containsExactlyInAnyOrder(
            "spec.memroy",
            "registry.warm.poolsize",
            "spec.cpu",
            "docker.oci-runtime",
            "docker.api-timeout",
            "docker.mounts.source",
            "docker.mounts[0].writable");
    assertThat(output()).contains("LANGCHAIN4J_SANDBOX_SPEC_MEMROY", "no such property");
  }

  @Test
  void should_name_a_property_whose_prefix_is_nearly_right() {
    warnings(ownRuntime.withPropertyValues("langchain4j-sandbox.spec.memory=1GB"));

    assertThat(output()).contains("langchain4j-sandbox.spec.memory is set but not applied");
  }

  @Test
  void should_name_the_other_properties_and_still_start_when_turned_off() {
    assertThat(warnings(runner, "enabled=false", "spec.memory=plenty"))
        .containsExactly("spec.memory");
  }

  private String output() {
    return log.list.toString();
  }

  private List<String> warnings(ApplicationContextRunner application, String... properties) {
    application
        .withPropertyValues(
            Arrays.stream(properties).map(p -> "langchain4j.sandbox." + p).toArray(String[]::new))
        .run(context -> assertThat(context).hasNotFailed());
    return WARNING.matcher(output()).results().map(match -> match.group(1)).toList();
  }
}
