package dev.langchain4j.sandbox.kubernetes;

import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** No autoscaler runs here. A label that the node gets late stands for a node that is added. */
@Tag(Tiers.EXTENDED)
class SchedulingIT extends ClusterFixture {
  @Test
  void should_start_up_on_a_cluster_that_has_to_add_a_node() {
    KubernetesRuntime.Builder runtime = labelled(TestCluster.runtime().nodeSelector(name, "yes"));
    CompletableFuture<SandboxRegistry> building = inBackground(registry(runtime)::build);
    try {
      // The cluster autoscaler looks every 10 s.
      await()
          .atMost(Duration.ofSeconds(60))
          .during(Duration.ofSeconds(11))
          .until(() -> !unschedulablePods().isEmpty());
      labelNode("\"yes\"");

      try (SandboxRegistry sandboxes = building.join()) {
        assertThat(sandboxes.open().run("6 * 7").text()).isEqualTo("42");
      }
    } finally {
      labelNode("null");
    }
  }

  @Test
  void should_give_the_schedulers_reason_after_the_scheduling_timeout() {
    KubernetesRuntime.Builder runtime =
        TestCluster.runtime().nodeSelector("pool", "none").schedulingTimeout(Duration.ofSeconds(1));

    assertThat(refusal(Reason.START_FAILED, runtime))
        .contains("didn't match Pod's node affinity/selector", "schedulingTimeout");
  }

  @Test
  void should_start_a_replica_on_full_nodes_and_bound_a_new_conversations_wait() {
    ChatMemoryId alice = ChatMemoryId.of("alice");
    KubernetesRuntime.Builder tooLarge = TestCluster.runtime().customizePod(SchedulingIT::enlarge);
    try (SandboxRegistry first = registry(TestCluster.runtime()).build()) {
      first.get(alice).run("kept = 1");

      try (SandboxRegistry next = registry(tooLarge).startTimeout(Duration.ofSeconds(10)).build()) {
        assertThat(next.get(alice).run("kept").text()).isEqualTo("1");
        CompletableFuture<?> bob = inBackground(() -> next.get(ChatMemoryId.of("bob")).run("1"));
        nominate(await().until(this::unschedulablePods, pods -> !pods.isEmpty()).get(0));

        assertThat(failure(Reason.NO_CAPACITY, bob::join))
            .contains("Insufficient example.com/room", "nodeclaim/new", "startTimeout");
        assertThat(unschedulablePods()).isEmpty();
      }
    } finally {
      TestCluster.deletePodsOf(name);
    }
  }

  @Test
  void should_remove_a_pod_that_cannot_start_and_whose_maker_is_gone() {
    Duration brief = Duration.ofSeconds(1);
    Map<String, String> nowhere = Map.of("pool", "none");
    PodOptions options =
        new PodOptions(
            "image", null, null, 0.05, 1 << 20, false, nowhere, List.of(), List.of(), false, brief,
            brief, brief);
    String digest = UUID.randomUUID().toString().replace("-", "");
    EnvironmentRequest request =
        EnvironmentRequest.builder(SandboxSpec.defaults())
            .application(name)
            .digest(digest)
            .shareable(true)
            .build();
    Cluster cluster = new Cluster(TestCluster.application(), TestCluster.NAMESPACE);
    Pod left = cluster.create(PodTemplate.of(options, request, 1000));
    assertThat(new PodAssignments(cluster).assign(digest, left)).isTrue();

    failure(Reason.START_FAILED, () -> new Pods(cluster, options, new UserIds()).acquire(request));

    assertThat(TestCluster.podsOf(name)).isEmpty();
  }

  private List<Pod> unschedulablePods() {
    return TestCluster.podsOf(name).stream()
        .filter(pod -> PodState.unschedulable(pod).isPresent())
        .toList();
  }

  /** Asks for a resource that the node lacks and the quota does not count. */
  private static void enlarge(Pod pod) {
    var resources = pod.getSpec().getContainers().get(0).getResources();
    resources.getLimits().put("example.com/room", new Quantity("1"));
  }

  /** Writes the event that Karpenter does. */
  private void nominate(Pod pod) {
    make(
        new EventBuilder()
            .withNewMetadata()
            .withName(name)
            .withNamespace(TestCluster.NAMESPACE)
            .endMetadata()
            .withNewInvolvedObject()
            .withKind("Pod")
            .withNamespace(TestCluster.NAMESPACE)
            .withName(pod.getMetadata().getName())
            .endInvolvedObject()
            .withType("Normal")
            .withReason("Nominated")
            .withMessage("Pod should schedule on: nodeclaim/new")
            .build());
  }

  private void labelNode(String json) {
    String patch = "{\"metadata\": {\"labels\": {\"%s\": %s}}}".formatted(name, json);
    TestCluster.admin()
        .nodes()
        .withName("node")
        .patch(PatchContext.of(PatchType.JSON_MERGE), patch);
  }
}
