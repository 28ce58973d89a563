package dev.langchain4j.sandbox.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.NetworkPolicy;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.approval.ApprovalPolicy;
import dev.langchain4j.sandbox.approval.Decision;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.sandbox.store.SandboxStore;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import dev.langchain4j.service.tool.AiServiceTool;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class SandboxAutoConfigurationTest {
  private static final InvocationContext ALICE =
      InvocationContext.builder().invocationId(UUID.randomUUID()).chatMemoryId("alice").build();

  private final FakeRuntime runtime = FakeRuntime.create();
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(SandboxAutoConfiguration.class));
  private final ApplicationContextRunner onFake = runner.withBean(FakeRuntime.class, () -> runtime);

  @Test
  void should_choose_no_limit_that_the_application_did_not() {
    onFake.run(
        context -> {
          assertThat(context).getBean(SandboxSpec.class).isEqualTo(SandboxSpec.defaults());
          assertThat(context.getBean(SandboxSpec.class).chosenLimits()).isEmpty();
        });
  }

  @Test
  void should_make_the_spec_from_properties(@TempDir Path folder) {
    with(
            "spec.timeout=5s",
            "spec.idle-timeout=6m",
            "spec.idle-cpu-time=40s",
            "spec.lifetime=7h",
            "spec.memory=512MB",
            "spec.cpus=0.5",
            "spec.processes=64",
            "spec.file-space=32MB",
            "spec.max-code=2KB",
            "spec.max-output=8KB",
            "spec.max-download=3MB",
            "spec.metadata.team=sales",
            "spec.setup-uploads=" + folder,
            "spec.setup-code=import json")
        .run(
            context ->
                assertThat(context)
                    .getBean(SandboxSpec.class)
                    .isEqualTo(
                        SandboxSpec.builder()
                            .timeout(Duration.ofSeconds(5))
                            .idleTimeout(Duration.ofMinutes(6))
                            .idleCpuTime(Duration.ofSeconds(40))
                            .lifetime(Duration.ofHours(7))
                            .memoryBytes(512 << 20)
                            .cpus(0.5)
                            .processes(64)
                            .fileBytes(32 << 20)
                            .codeBytes(2048)
                            .outputBytes(8192)
                            .downloadBytes(3 << 20)
                            .metadata("team", "sales")
                            .setupUpload(folder)
                            .setupCode("import json")
                            .build()));
  }

  @Test
  void should_take_allowed_hosts_and_a_package_index_from_properties() {
    with(
            "spec.allowed-hosts=api.example.com,*.example.org:8443",
            "spec.max-connections=50",
            "spec.max-traffic=3MB",
            "spec.package-index=https://user:secret@mirror.example.com/simple/",
            "spec.allowed-packages=networkx,Human_ize")
        .run(
            context ->
                assertThat(context)
                    .getBean(SandboxSpec.class)
                    .isEqualTo(
                        SandboxSpec.builder()
                            .network(
                                NetworkPolicy.allow("api.example.com", "*.example.org:8443")
                                    .withMaxConnections(50)
                                    .withMaxBytes(3 << 20))
                            .packageIndex(
                                URI.create("https://user:secret@mirror.example.com/simple/"))
                            .allowedPackages("networkx", "human-ize")
                            .build()));
  }

  @Test
  void should_allow_no_host_for_an_empty_list_or_a_bound_alone() {
    with("spec.allowed-hosts=")
        .run(context -> assertThat(context.getBean(SandboxSpec.class).network()).isEmpty());
    with("spec.max-traffic=1MB")
        .run(
            context ->
                assertThat(context.getBean(SandboxSpec.class).network())
                    .contains(NetworkPolicy.deny().withMaxBytes(1 << 20)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ftp://user:hunter2@mirror.example.com/",
        "https://user:hunter2 @mirror.example.com/"
      })
  void should_refuse_a_wrong_package_index_without_showing_its_password(String url) {
    with("spec.package-index=" + url)
        .run(
            context -> {
              StringWriter trace = new StringWriter();
              context.getStartupFailure().printStackTrace(new PrintWriter(trace));
              assertThat(trace.toString())
                  .contains("langchain4j.sandbox.spec.package-index")
                  .doesNotContain("hunter2");
            });
  }

  @Test
  void should_make_the_registry_from_properties(@TempDir Path folder) {
    with(
            "application=sales",
            "registry.max-sandboxes=1",
            "registry.capacity-timeout=0s",
            "registry.warm-pool-size=1",
            "registry.warm-pool-imports=json",
            "registry.journal-folder=" + folder)
        .run(
            context -> {
              SandboxRegistry registry = context.getBean(SandboxRegistry.class);
              await().until(() -> runtime.liveSandboxes() == 1);

              registry.get(ChatMemoryId.of("alice")).run("1");

              assertThatThrownBy(() -> registry.get(ChatMemoryId.of("bob")).run("1"))
                  .hasMessageContaining("1 of 1");
              await().untilAsserted(() -> assertThat(folder).isNotEmptyDirectory());
            });
    assertThat(runtime.liveSandboxes()).isZero();
  }

  @Test
  void should_keep_files_across_a_restart_with_a_store_property_or_bean(@TempDir Path folder) {
    ChatMemoryId alice = ChatMemoryId.of("alice");
    with("application=sales", "registry.store-folder=" + folder)
        .run(
            context ->
                context.getBean(SandboxRegistry.class).get(alice).files().write("a.txt", "kept"));

    with("application=sales")
        .withBean(SandboxStore.class, () -> SandboxStore.inFolder(folder))
        .run(
            context -> {
              Sandbox sandbox = context.getBean(SandboxRegistry.class).get(alice);
              sandbox.run("1");
              assertThat(sandbox.files().read("a.txt")).asString(UTF_8).isEqualTo("kept");
            });
  }

  @ParameterizedTest
  @CsvSource({
    "spec.memory=1MB, langchain4j.sandbox.spec.memory",
    "spec.max-code=5GB, langchain4j.sandbox.spec.max-code",
    "spec.memroy=1GB, langchain4j.sandbox.spec.memroy",
    "spec.allowed-hosts=https://example.com/x, langchain4j.sandbox.spec.allowed-hosts",
    "spec.max-connections=0, langchain4j.sandbox.spec.max-connections",
    "spec.max-traffic=0, langchain4j.sandbox.spec.max-traffic",
    "spec.allowed-packages=, langchain4j.sandbox.spec.allowed-packages",
    "spec.allowed-packages=networkx, needs a packageIndex",
    "runtime=podman, langchain4j.sandbox.runtime",
    "application=my chat, langchain4j.sandbox.application",
    "registry.max-waiting=-1, langchain4j.sandbox.registry.max-waiting",
    "interpreter.max-characters=5, langchain4j.sandbox.interpreter.max-characters"
  })
  void should_name_a_wrong_property_at_start_up(String property, String name) {
    with(property).run(context -> assertThat(context).getFailure().hasStackTraceContaining(name));
  }

  @Test
  void should_switch_the_reset_tool_off() {
    with("interpreter.reset-tool=false")
        .run(
            context ->
                assertThat(context.getBean(CodeInterpreter.class).resetSandbox(ALICE).text())
                    .contains("not reset"));
  }

  @Test
  void should_refuse_a_langchain4j_that_is_too_old() {
    onFake
        .withClassLoader(new FilteredClassLoader(AiServiceTool.class))
        .run(context -> assertThat(context).getFailure().hasMessageContaining("1.13.0 or later"));
  }

  @Test
  void should_use_the_applications_policy_and_customizers() {
    SandboxCustomizer customizer =
        new SandboxCustomizer() {
          @Override
          public void customize(SandboxSpec.Builder spec) {
            spec.timeout(Duration.ofSeconds(9)).setupFile("a.txt", "text".getBytes(UTF_8));
          }

          @Override
          public void customize(SandboxRegistry.Builder registry) {
            registry.warmPool(1);
          }

          @Override
          public void customize(CodeInterpreter.Builder interpreter) {
            interpreter.languages(Language.PYTHON);
          }
        };
    with("spec.timeout=5s")
        .withBean(SandboxCustomizer.class, () -> customizer)
        .withBean(ApprovalPolicy.class, () -> call -> Decision.deny("Not on Sundays"))
        .run(
            context -> {
              CodeInterpreter interpreter = context.getBean(CodeInterpreter.class);
              await().until(() -> runtime.liveSandboxes() == 1);

              assertThat(context.getBean(SandboxSpec.class).timeout()).hasSeconds(9);
              assertThat(interpreter.runPython("1", ALICE).text()).contains("Not on Sundays");
              assertThat(interpreter.runShell("ls", ALICE).text()).contains("not available");
              try (Sandbox sandbox = context.getBean(SandboxRegistry.class).open()) {
                sandbox.run("1");
                assertThat(sandbox.files().read("a.txt")).asString(UTF_8).isEqualTo("text");
              }
            });
  }

  @Test
  void should_give_way_to_the_applications_spec_and_registry() {
    SandboxSpec spec = SandboxSpec.builder().cpus(2).build();
    runner
        .withBean("ownSpec", SandboxSpec.class, () -> spec)
        .withBean("ownRegistry", SandboxRegistry.class, () -> SandboxRegistry.on(runtime))
        .run(
            context -> {
              assertThat(context).doesNotHaveBean(SandboxRuntime.class);
              assertThat(context).getBean(SandboxSpec.class).isSameAs(spec);

              context.getBean(CodeInterpreter.class).runPython("1", ALICE);

              assertThat(runtime.cells()).hasSize(1);
            });
  }

  @Test
  void should_describe_every_property_to_an_ide_and_in_the_manual() throws IOException {
    Path file = Path.of("target/classes/META-INF/spring-configuration-metadata.json");
    JsonNode properties = new ObjectMapper().readTree(file.toFile()).path("properties");
    String manual = Files.readString(Path.of("../docs/configuration.md"));

    assertThat(properties.findValuesAsText("name"))
        .contains("langchain4j.sandbox.runtime", "langchain4j.sandbox.spec.memory");
    assertThat(properties)
        .allSatisfy(
            property -> {
              String name = property.path("name").asText().replace("langchain4j.sandbox.", "");
              assertThat(property.path("description").asText()).as(name).endsWith(".");
              assertThat(manual.contains("`" + name + "`")).as(name + " is documented").isTrue();
            });
  }

  private ApplicationContextRunner with(String... properties) {
    return onFake.withPropertyValues(
        Arrays.stream(properties).map(p -> "langchain4j.sandbox." + p).toArray(String[]::new));
  }
}
