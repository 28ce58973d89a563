package dev.langchain4j.sandbox.spring;

import dev.langchain4j.sandbox.docker.DockerRuntime;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The Docker runtime.
 *
 * @param image Any image with Python 3.10 or later. Default: the library's own, built on first use.
 * @param buildNetwork The network for building the default image. Default: the engine's bridge.
 * @param ociRuntime One of the engine's OCI runtimes, such as runsc for gVisor.
 * @param network An existing network to join. The code reaches all that it does. Default: none.
 * @param workspaceOnDisk Whether the workspace is on the engine's disk, with no size limit.
 *     Default: false.
 * @param environment Variables to set in every sandbox. The model can read them.
 * @param apiTimeout How long the engine may take to answer. Default: 15s.
 */
record DockerProperties(
    @Nullable String image,
    @Nullable String buildNetwork,
    @Nullable String ociRuntime,
    @Nullable String network,
    @Nullable Boolean workspaceOnDisk,
    @Nullable Map<String, String> environment,
    @Nullable Duration apiTimeout) {
  SandboxRuntime createRuntime() {
    DockerRuntime.Builder builder = DockerRuntime.builder();
    new Settings("docker")
        .set("image", image, builder::image)
        .set("build-network", buildNetwork, builder::buildNetwork)
        .set("oci-runtime", ociRuntime, builder::ociRuntime)
        .set("network", network, builder::network)
        .set("workspace-on-disk", workspaceOnDisk, builder::workspaceOnDisk)
        .set(
            "environment",
            environment,
            variables -> variables.forEach(builder::environmentVariable))
        .set("api-timeout", apiTimeout, builder::apiTimeout);
    return builder.build();
  }
}
