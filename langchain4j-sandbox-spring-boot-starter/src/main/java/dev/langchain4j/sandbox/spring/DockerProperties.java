package dev.langchain4j.sandbox.spring;

import dev.langchain4j.sandbox.docker.DockerRuntime;
import dev.langchain4j.sandbox.docker.SandboxImage;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The Docker runtime.
 *
 * @param image Any image with Python 3.10 or later. Default: the library's own, built on first use.
 * @param builtInImage One of the library's own images, instead of an image's name. The office image
 *     adds LibreOffice and pandoc. Default: standard.
 * @param prepareImage Whether an absent image is pulled or built. If not, start-up fails with the
 *     command that prepares it. Default: true.
 * @param sendBuildCredentials Whether the engine that builds gets the passwords of this machine's
 *     package indexes and proxies. Default: true.
 * @param buildNetwork The network for building the default image. Default: the engine's bridge, or
 *     its host's to reach a proxy or an index on loopback.
 * @param ociRuntime One of the engine's OCI runtimes, such as runsc for gVisor.
 * @param network An existing network to join. The code reaches all that it does. Default: none.
 * @param workspaceOnDisk Whether the workspace is on the engine's disk, with no size limit.
 *     Default: false.
 * @param mounts Files and folders that every sandbox can read, each with a source and a target.
 * @param environment Variables to set in every sandbox. The model can read them.
 * @param apiTimeout How long the engine may take to answer. Default: 15s.
 */
record DockerProperties(
    @Nullable String image,
    @Nullable BuiltInImage builtInImage,
    @Nullable Boolean prepareImage,
    @Nullable Boolean sendBuildCredentials,
    @Nullable String buildNetwork,
    @Nullable String ociRuntime,
    @Nullable String network,
    @Nullable Boolean workspaceOnDisk,
    @Nullable List<Mount> mounts,
    @Nullable Map<String, String> environment,
    @Nullable Duration apiTimeout) {

  enum BuiltInImage {
    STANDARD,
    OFFICE
  }

  /**
   * A read-only mount.
   *
   * @param source A file or folder on the engine's machine.
   * @param target Its absolute path in the sandbox.
   */
  record Mount(@Nullable String source, @Nullable String target) {
    void applyTo(DockerRuntime.Builder builder) {
      if (source == null || source.isBlank() || target == null) {
        throw new IllegalArgumentException("Each mount needs a source and a target");
      }
      builder.mountReadOnly(Path.of(source), target);
    }
  }

  SandboxRuntime createRuntime(RuntimeCustomizers customizers) {
    DockerRuntime.Builder builder = DockerRuntime.builder();
    new PropertyApplier("docker")
        .set("image", image, builder::image)
        .set("built-in-image", builtInImage, chosen -> builder.image(recipe(chosen)))
        .set("prepare-image", prepareImage, builder::prepareImage)
        .set("send-build-credentials", sendBuildCredentials, builder::sendBuildCredentials)
        .set("build-network", buildNetwork, builder::buildNetwork)
        .set("oci-runtime", ociRuntime, builder::ociRuntime)
        .set("network", network, builder::network)
        .set("workspace-on-disk", workspaceOnDisk, builder::workspaceOnDisk)
        .set("mounts", mounts, all -> all.forEach(mount -> mount.applyTo(builder)))
        .set(
            "environment",
            environment,
            variables -> variables.forEach(builder::environmentVariable))
        .set("api-timeout", apiTimeout, builder::apiTimeout);
    return customizers.applyTo(builder).build();
  }

  private SandboxImage recipe(BuiltInImage chosen) {
    if (image != null) {
      throw new IllegalArgumentException("docker.image is set too. Set only one of them");
    }
    return switch (chosen) {
      case STANDARD -> SandboxImage.standard();
      case OFFICE -> SandboxImage.office();
    };
  }
}
