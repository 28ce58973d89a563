package dev.langchain4j.sandbox.spring;

import static dev.langchain4j.sandbox.contract.Prerequisites.require;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.docker.DockerRuntime;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;

class DockerPropertiesIT {
  static class Customizers {
    @Bean
    SandboxRuntimeCustomizer<DockerRuntime.Builder> region() {
      return docker -> docker.environmentVariable("REGION", "north");
    }
  }

  @Test
  void should_run_under_gvisor_with_a_mount_and_a_customizer(@TempDir Path folder)
      throws IOException {
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
    Files.writeString(folder.resolve("prices.csv"), "tea,3");

    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(SandboxAutoConfiguration.class))
        .withUserConfiguration(Customizers.class)
        .withPropertyValues(
            "langchain4j.sandbox.docker.oci-runtime=runsc",
            "langchain4j.sandbox.docker.mounts[0].source=" + folder,
            "langchain4j.sandbox.docker.mounts[0].target=/data",
            "langchain4j.sandbox.docker.environment.REGION=south")
        .run(
            context -> {
              requireAnEngineWithGvisor(context.getStartupFailure());
              try (Sandbox sandbox = context.getBean(SandboxRegistry.class).open()) {
                assertThat(sandbox.run("open('/data/prices.csv').read()").text()).contains("tea,3");
                assertThat(sandbox.run("import os; os.environ['REGION']").text()).contains("north");
                assertThat(sandbox.run("os.popen('dmesg').read()").text()).contains("gVisor");
              }
            });
  }

  @Test
  void should_come_up_lazily_and_neither_pull_nor_build_if_told_so() {
    String image = "absent-" + UUID.randomUUID();
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(SandboxAutoConfiguration.class))
        .withPropertyValues(
            "langchain4j.sandbox.registry.lazy-start=true",
            "langchain4j.sandbox.docker.image=" + image,
            "langchain4j.sandbox.docker.prepare-image=false",
            "langchain4j.sandbox.docker.send-build-credentials=false")
        .run(
            context -> {
              Throwable failure =
                  catchThrowable(context.getBean(SandboxRegistry.class)::capabilities);
              requireAnEngineWithGvisor(failure);
              assertThat(failure).hasMessageEndingWith("docker pull " + image);
            });
  }

  private static void requireAnEngineWithGvisor(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof SandboxException e) {
        require(
            e.reason() != SandboxException.Reason.UNAVAILABLE
                && !e.getMessage().contains("has no OCI runtime"),
            e.getMessage());
      }
    }
  }
}
