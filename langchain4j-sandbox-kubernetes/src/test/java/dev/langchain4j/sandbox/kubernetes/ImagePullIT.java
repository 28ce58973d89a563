package dev.langchain4j.sandbox.kubernetes;

import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.Tiers;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The node pulls from {@code registry.py}. */
@Tag(Tiers.EXTENDED)
class ImagePullIT extends ClusterFixture {
  private String address = "";

  /** The cases run at the same time, since the kubelet waits 10 s before it pulls again. */
  @Test
  void should_tell_a_passing_error_from_a_bad_image() throws IOException {
    startRegistry();
    Duration brief = Duration.ofSeconds(1);
    var recovering = build(runtime("recovering"));
    var down = build(runtime("down").pullRetryTimeout(brief));
    var limited = build(runtime("limited").pullRetryTimeout(brief));
    var absent = build(runtime("absent"));
    var forbidden = build(runtime("private"));

    assertThat(failure(Reason.BAD_IMAGE, absent::join)).contains("not found");
    assertThat(failure(Reason.BAD_IMAGE, forbidden::join)).contains("403 Forbidden", "secrets");
    assertThat(failure(Reason.UNAVAILABLE, down::join)).contains("503", "Try again later");
    assertThat(failure(Reason.UNAVAILABLE, limited::join)).contains("429 Too Many Requests");
    try (SandboxRegistry sandboxes = recovering.join()) {
      assertThat(TestCluster.podsOf(name)).isEmpty();
      assertThat(sandboxes.open().run("6 * 7").text()).isEqualTo("42");
    }
    assertThat(
            TestCluster.admin().v1().events().inNamespace(TestCluster.NAMESPACE).list().getItems())
        .anySatisfy(
            event -> assertThat(event.getMessage()).contains("/recovering-" + name, "503 Service"));
  }

  private KubernetesRuntime.Builder runtime(String behaviour) {
    return labelled(TestCluster.runtime().image(address + "/" + behaviour + "-" + name + ":1"));
  }

  private CompletableFuture<SandboxRegistry> build(KubernetesRuntime.Builder runtime) {
    return inBackground(registry(runtime)::build);
  }

  /** On the node's own loopback, since containerd uses plain HTTP only there. */
  private void startRegistry() throws IOException {
    Pod pod =
        new PodBuilder()
            .withNewMetadata()
            .withName(name)
            .withNamespace("default")
            .endMetadata()
            .withNewSpec()
            .withHostNetwork(true)
            .withTerminationGracePeriodSeconds(0L)
            .withAutomountServiceAccountToken(false)
            .addNewVolume()
            .withName("blobs")
            .withNewHostPath(TestCluster.variable("SANDBOX_TEST_NODE_BLOBS"), "Directory")
            .endVolume()
            .addNewContainer()
            .withName("registry")
            .withImage(TestCluster.variable("SANDBOX_TEST_IMAGE"))
            .withCommand("python3", "-c", resource("registry.py"))
            .addNewVolumeMount()
            .withName("blobs")
            .withMountPath("/blobs")
            .withReadOnly(true)
            .endVolumeMount()
            .endContainer()
            .endSpec()
            .build();
    make(pod);
    String log =
        await()
            .atMost(Duration.ofSeconds(60))
            .ignoreExceptions()
            .until(
                () -> TestCluster.admin().pods().resource(pod).getLog(),
                text -> text.matches("port \\d+\\n"));
    address = "127.0.0.1:" + log.replaceAll("\\D", "");
  }
}
