package dev.langchain4j.sandbox.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.sandbox.docker.DockerRuntime;
import dev.langchain4j.sandbox.docker.SandboxImage;
import dev.langchain4j.sandbox.local.NamespaceRuntime;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class RuntimeChoiceTest {
  @Test
  void should_choose_docker_unless_told_otherwise() {
    assertThat(typeOf(Map.of())).isEqualTo("DockerRuntime");
    assertThat(typeOf(Map.of("runtime", "namespace"))).isEqualTo("NamespaceRuntime");
    assertThat(typeOf(Map.of("runtime", "unisolated"))).isEqualTo("UnisolatedRuntime");
  }

  @Test
  @Tag("with-optional-runtimes")
  void should_choose_an_optional_runtime() {
    assertThat(typeOf(Map.of("runtime", "kubernetes"))).isEqualTo("KubernetesRuntime");
    assertThat(typeOf(Map.of("runtime", "agentcore"))).isEqualTo("AgentCoreRuntime");
  }

  @ParameterizedTest
  @Tag("with-optional-runtimes")
  @CsvSource({
    "docker, api-timeout, 0s, apiTimeout",
    "kubernetes, namespace, Not_A_Name, lower-case",
    "kubernetes, memory-request, 1KB, memoryRequestBytes",
    "kubernetes, pull-retry-timeout, 0s, pullRetryTimeout",
    "agentcore, endpoint, file:/x, http or https",
    "pandastack, endpoint, file:/x, http or https",
    "pandastack, template, a/b, letters",
    "pandastack, reconnect-timeout, 1s, from 3"
  })
  void should_pass_a_runtimes_properties_to_its_builder(
      String runtime, String name, String value, String complaint) {
    assertThatThrownBy(() -> create(Map.of("runtime", runtime, runtime + "." + name, value)))
        .hasMessageContainingAll("langchain4j.sandbox." + runtime + "." + name, complaint);
  }

  @ParameterizedTest
  @Tag("with-optional-runtimes")
  @ValueSource(strings = {"Docker", "Kubernetes", "AgentCore", "Namespace", "Unisolated"})
  void should_hand_each_runtimes_builder_to_a_customizer(String runtime) {
    List<Class<?>> owners = new ArrayList<>();
    SandboxRuntimeCustomizer<Object> any =
        builder -> owners.add(builder.getClass().getEnclosingClass());

    SandboxRuntime created = create(Map.of("runtime", runtime), any);

    assertThat(owners).containsExactly(created.getClass());
  }

  @Test
  @Tag("with-optional-runtimes")
  void should_pass_pandastacks_key_and_never_show_it() {
    Map<String, String> valid = Map.of("runtime", "pandastack", "pandastack.api-key", "pds_secret");
    List<Object> builders = new ArrayList<>();
    SandboxRuntimeCustomizer<Object> recorder = builders::add;

    assertThat(create(valid, recorder).getClass().getSimpleName()).isEqualTo("PandaStackRuntime");

    assertThat(builders).extracting("apiKey").containsExactly("pds_secret");
    assertThat(bind(valid).toString()).doesNotContain("pds_secret");
    assertThatThrownBy(
            () -> create(Map.of("runtime", "pandastack", "pandastack.api-key", "pds_secret x")))
        .hasMessageContaining("langchain4j.sandbox.pandastack.api-key")
        .hasMessageNotContaining("pds_secret");
  }

  @Test
  void should_call_only_the_chosen_runtimes_customizers() {
    List<String> called = new ArrayList<>();
    SandboxRuntimeCustomizer<DockerRuntime.Builder> docker = builder -> called.add("docker");
    SandboxRuntimeCustomizer<NamespaceRuntime.Builder> local = builder -> called.add("namespace");

    create(Map.of("runtime", "namespace"), docker, local);

    assertThat(called).containsExactly("namespace");
  }

  @Test
  void should_choose_a_built_in_image_unless_an_image_is_named_too() {
    List<Object> builders = new ArrayList<>();
    SandboxRuntimeCustomizer<DockerRuntime.Builder> recorder = builders::add;

    create(Map.of("docker.built-in-image", "office"), recorder);
    create(Map.of("docker.built-in-image", "standard"), recorder);

    assertThat(builders)
        .extracting("recipe")
        .containsExactly(SandboxImage.office(), SandboxImage.standard());
    assertThatThrownBy(() -> create(Map.of("docker.built-in-image", "office", "docker.image", "a")))
        .hasMessageContainingAll("docker.built-in-image", "only one");
  }

  @Test
  void should_refuse_a_mount_with_no_target_or_a_relative_one() {
    assertThatThrownBy(() -> create(Map.of("docker.mounts[0].source", "/data")))
        .hasMessageContainingAll("langchain4j.sandbox.docker.mounts", "a source and a target");
    assertThatThrownBy(
            () -> create(Map.of("docker.mounts[0].source", "/a", "docker.mounts[0].target", "b")))
        .hasMessageContainingAll("langchain4j.sandbox.docker.mounts", "absolute");
  }

  @ParameterizedTest
  @Tag("without-optional-runtimes")
  @ValueSource(strings = {"kubernetes", "agentcore", "pandastack"})
  void should_name_the_missing_dependency(String runtime) {
    assertThatThrownBy(() -> create(Map.of("runtime", runtime)))
        .hasMessageContaining("dev.langchain4j.sandbox:langchain4j-sandbox-" + runtime);
  }

  @Test
  void should_fail_at_start_up_if_the_runtime_cannot_work() {
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(SandboxAutoConfiguration.class))
        .withPropertyValues(
            "langchain4j.sandbox.runtime=unisolated", "langchain4j.sandbox.python=/no/such/python")
        .run(context -> assertThat(context).getFailure().hasMessageContaining("/no/such/python"));
  }

  /** Only a registry makes a runtime connect, and this builds none. */
  private static SandboxRuntime create(
      Map<String, String> properties, SandboxRuntimeCustomizer<?>... customizers) {
    return bind(properties).createRuntime(new RuntimeCustomizers(List.of(customizers)));
  }

  private static SandboxProperties bind(Map<String, String> properties) {
    return new Binder(new MapConfigurationPropertySource(properties))
        .bindOrCreate("", SandboxProperties.class);
  }

  private static String typeOf(Map<String, String> properties) {
    return create(properties).getClass().getSimpleName();
  }
}
