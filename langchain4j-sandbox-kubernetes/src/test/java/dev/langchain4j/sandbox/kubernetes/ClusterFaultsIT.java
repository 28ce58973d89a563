package dev.langchain4j.sandbox.kubernetes;

import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.sandbox.store.SandboxStore;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.ResourceQuotaBuilder;
import io.fabric8.kubernetes.api.model.node.v1.RuntimeClassBuilder;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag(Tiers.EXTENDED)
class ClusterFaultsIT extends ClusterFixture {
  @Test
  void should_say_what_is_wrong_with_an_image() {
    Consumer<Pod> neverPull =
        pod -> pod.getSpec().getContainers().get(0).setImagePullPolicy("Never");

    assertThat(
            refusal(
                Reason.BAD_IMAGE, TestCluster.runtime().image("absent:1").customizePod(neverPull)))
        .contains("absent:1", "ErrImageNeverPull");
    assertThat(refusal(Reason.BAD_IMAGE, TestCluster.runtime().image("localhost/pause:1")))
        .contains("no python3", "executable file not found");
  }

  @Test
  void should_name_a_runtime_class_that_the_cluster_or_the_node_lacks() {
    assertThat(refusal(Reason.START_FAILED, TestCluster.runtime().runtimeClass(name)))
        .contains("RuntimeClass \"" + name + "\" not found");

    make(
        new RuntimeClassBuilder()
            .withNewMetadata()
            .withName(name)
            .endMetadata()
            .withHandler("absent")
            .build());
    await()
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(
            () ->
                assertThat(refusal(Reason.START_FAILED, TestCluster.runtime().runtimeClass(name)))
                    .contains("no runtime for \"absent\""));
  }

  @Test
  void should_name_missing_permissions() throws IOException {
    assertThat(refusal(Reason.UNAVAILABLE, TestCluster.runtime().namespace("default")))
        .contains("cannot list resource \"pods\"", "role.yaml");

    makeNamespace(
        role -> role.getRules().removeIf(rule -> rule.getResources().contains("pods/exec")));
    await()
        .untilAsserted(
            () ->
                assertThat(refusal(Reason.UNAVAILABLE, TestCluster.runtime().namespace(name)))
                    .contains("get pods/exec, create pods/exec in the namespace"));
  }

  @Test
  void should_read_a_full_quota_as_no_capacity_and_still_let_a_replica_start() throws IOException {
    makeNamespace(role -> {});
    var quota =
        TestCluster.admin()
            .resource(
                new ResourceQuotaBuilder()
                    .withNewMetadata()
                    .withName("one")
                    .withNamespace(name)
                    .endMetadata()
                    .withNewSpec()
                    .addToHard("pods", new Quantity("1"))
                    .endSpec()
                    .build());
    ChatMemoryId alice = ChatMemoryId.of("alice");
    try (SandboxRegistry first = registry(TestCluster.runtime().namespace(name)).build()) {
      first.get(alice).run("kept = 1");
      quota.create();
      await().until(quota::get, ClusterFaultsIT::isCounted);

      assertThat(failure(Reason.NO_CAPACITY, () -> first.get(ChatMemoryId.of("bob")).run("1")))
          .contains("exceeded quota: one");
    }
    try (SandboxRegistry next = registry(TestCluster.runtime().namespace(name)).build()) {
      assertThat(next.get(alice).run("kept").text()).isEqualTo("1");
    }
  }

  @Test
  void should_tell_the_model_of_an_evicted_pod() {
    SandboxSpec spec = SandboxSpec.builder().metadata("tenant", "Ünï corp").build();
    try (SandboxRegistry sandboxes = registry(TestCluster.runtime()).spec(spec).build()) {
      Sandbox sandbox = sandboxes.get(ChatMemoryId.of("alice@example.com"));
      sandbox.run("frame = 1");
      Pod pod = TestCluster.podsOf(name).get(0);
      assertThat(pod.toString()).doesNotContain("alice");
      assertThat(PodRecord.of(pod).metadata()).isEqualTo(spec.metadata());
      assertThat(pod.getMetadata().getAnnotations())
          .containsEntry("karpenter.sh/do-not-disrupt", "true");
      assertThat(pod.getSpec().getActiveDeadlineSeconds()).isBetween(8 * 3600L, 9 * 3600L);

      TestCluster.admin().pods().resource(pod).evict();

      await().atMost(Duration.ofSeconds(60)).until(() -> sandboxes.list().isEmpty());
      assertThat(sandbox.run("6 * 7").text()).contains("42", "evicted", "(frame)", "is new");
    } finally {
      TestCluster.deletePodsOf(name);
    }
  }

  @Test
  void should_restore_an_evicted_pod_from_what_two_replicas_saved(@TempDir Path folder) {
    ChatMemoryId alice = ChatMemoryId.of("alice");
    Supplier<SandboxRegistry> replica =
        () -> registry(TestCluster.runtime()).store(SandboxStore.inFolder(folder)).build();
    try {
      for (String code : List.of("rows = [1]\nopen('f', 'w').write('a')", "rows.append(2)")) {
        try (SandboxRegistry sandboxes = replica.get()) {
          assertThat(sandboxes.get(alice).run(code).orThrow().stateLost()).isFalse();
        }
      }
      try (SandboxRegistry sandboxes = replica.get()) {
        TestCluster.admin().pods().resource(TestCluster.podsOf(name).get(0)).evict();
        await().atMost(Duration.ofSeconds(60)).until(() -> TestCluster.podsOf(name).isEmpty());

        assertThat(sandboxes.get(alice).run("rows, open('f').read()").text())
            .startsWith("([1, 2], 'a')")
            .contains("restored from a checkpoint");
      }
    } finally {
      TestCluster.deletePodsOf(name);
    }
  }

  private static boolean isCounted(ResourceQuota quota) {
    return quota.getStatus() != null && !quota.getStatus().getUsed().isEmpty();
  }
}
