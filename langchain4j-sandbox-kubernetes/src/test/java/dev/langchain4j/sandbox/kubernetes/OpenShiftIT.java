package dev.langchain4j.sandbox.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.Tiers;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The real API server, with an admission policy that stands in for OpenShift's. */
@Tag(Tiers.EXTENDED)
class OpenShiftIT extends ClusterFixture {
  private static final long FIRST_ID = 1_000_700_000;

  @Test
  void should_give_each_pod_its_own_user_from_the_namespaces_range() throws IOException {
    makeRestrictedNamespace();
    KubernetesRuntime.Builder runtime =
        TestCluster.runtime()
            .namespace(name)
            // OpenShift fills this in.
            .customizePod(pod -> pod.getSpec().getSecurityContext().setFsGroup(FIRST_ID));
    SandboxSpec spec = SandboxSpec.builder().processes(100).build();

    Set<Long> users = new HashSet<>();
    try (SandboxRegistry sandboxes = registry(runtime).spec(spec).warmPool(1).build()) {
      for (String user : List.of("alice", "bob", "carol")) {
        Sandbox sandbox = sandboxes.get(ChatMemoryId.of(user));
        sandbox.files().write("a.txt", user);
        sandbox.run("import os, resource\nuid = os.getuid()").orThrow();
        assertThat(sandbox.run("open('/mnt/data/a.txt').read()").text()).contains(user);
        assertThat(sandbox.run("resource.getrlimit(resource.RLIMIT_NPROC)").text())
            .isEqualTo("(100, 100)");
        users.add(sandbox.getVariable("uid", Long.class));
      }
    }

    assertThat(users)
        .hasSizeGreaterThan(1)
        .allSatisfy(user -> assertThat(user).isBetween(FIRST_ID, FIRST_ID + 9999));
    assertThat(refusal(Reason.START_FAILED, TestCluster.runtime().namespace(name).userId(1000)))
        .contains("must be in the ranges: [1000700000, 1000709999]", "Set userId");
  }

  private void makeRestrictedNamespace() throws IOException {
    KubernetesClient admin = TestCluster.admin();
    makeNamespace(role -> {});
    String range =
        "{\"metadata\": {\"annotations\": {\"openshift.io/sa.scc.uid-range\": \"%d/10000\"}}}";
    admin
        .namespaces()
        .withName(name)
        .patch(PatchContext.of(PatchType.JSON_MERGE), range.formatted(FIRST_ID));
    for (String document : resource("restricted-v2.yaml").replace("NAME", name).split("---", -1)) {
      make(admin.getKubernetesSerialization().<HasMetadata>unmarshal(document));
    }
    Pod outsider =
        new PodBuilder()
            .withNewMetadata()
            .withName("outsider")
            .withNamespace(name)
            .endMetadata()
            .withNewSpec()
            .withNewSecurityContext()
            .withRunAsUser(1_500_000_000L)
            .endSecurityContext()
            .addNewContainer()
            .withName("any")
            .withImage("any")
            .endContainer()
            .endSpec()
            .build();
    await()
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(
            () ->
                assertThatThrownBy(admin.pods().resource(outsider).dryRun()::create)
                    .hasMessageContaining("must be in the ranges"));
  }
}
