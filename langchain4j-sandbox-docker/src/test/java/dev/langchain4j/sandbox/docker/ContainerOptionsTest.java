package dev.langchain4j.sandbox.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.dockerjava.api.model.Info;
import com.github.dockerjava.core.DockerClientConfig;
import dev.langchain4j.sandbox.SandboxSpec.Limit;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ContainerOptionsTest {
  private final DockerRuntime.Builder builder = DockerRuntime.builder();

  @ParameterizedTest
  @ValueSource(strings = {"/", "data", "/workspace", "/tmp", "/proc/1", "/data/../tmp", "/data/"})
  void should_refuse_a_mount_over_what_the_sandbox_needs(String target) {
    assertThatThrownBy(() -> builder.mountReadOnly(Path.of("data"), target))
        .hasMessageContainingAll("target", target);
  }

  @ParameterizedTest
  @ValueSource(strings = {"host", "none", "container:other", "a b"})
  void should_refuse_what_is_no_named_network(String name) {
    assertThatThrownBy(() -> builder.network(name)).hasMessageContainingAll("network", name);
  }

  @Test
  void should_refuse_a_malformed_variable_without_showing_its_value() {
    assertThatThrownBy(() -> builder.environmentVariable("A=B", "x")).hasMessageContaining("A=B");
    assertThatThrownBy(() -> builder.environmentVariable("KEY", "secret\0"))
        .hasMessageContaining("KEY")
        .hasMessageNotContaining("secret");
  }

  @Test
  void should_report_the_limits_that_an_engine_cannot_enforce() throws IOException {
    Info rootless =
        DockerClientConfig.getDefaultObjectMapper()
            .readValue(
                "{\"MemoryLimit\": true, \"CpuCfsQuota\": false, \"PidsLimit\": false}",
                Info.class);

    assertThat(EngineKind.of(rootless).missingLimits(rootless))
        .containsExactlyInAnyOrder(Limit.CPU, Limit.PROCESSES);
  }
}
