package dev.langchain4j.sandbox.kubernetes;

import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.rbac.Role;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/**
 * For tests that change the cluster. The time limit is far below the minutes that a registry's
 * first pod may take to start.
 */
@Timeout(90)
abstract class ClusterFixture {
  final String name = "faults-" + UUID.randomUUID();
  private final List<HasMetadata> made = new ArrayList<>();

  @AfterEach
  void cleanUp() {
    made.forEach(object -> TestCluster.admin().resource(object).delete());
  }

  SandboxRegistry.Builder registry(KubernetesRuntime.Builder runtime) {
    return SandboxRegistry.builder().runtime(runtime.build()).application(name);
  }

  /** Makes the pod that is started with a registry one of this test's application too. */
  KubernetesRuntime.Builder labelled(KubernetesRuntime.Builder runtime) {
    return runtime.customizePod(
        pod -> pod.getMetadata().getLabels().put(PodRecord.APPLICATION, name));
  }

  /** Also shows that the failed start leaves no pod. */
  String refusal(Reason reason, KubernetesRuntime.Builder runtime) {
    String message = failure(reason, registry(labelled(runtime))::build);
    assertThat(TestCluster.podsOf(name)).isEmpty();
    return message;
  }

  void make(HasMetadata object) {
    made.add(TestCluster.admin().resource(object).create());
  }

  /** A namespace of this test's own, with the shipped role after a change. */
  void makeNamespace(Consumer<Role> change) throws IOException {
    KubernetesClient admin = TestCluster.admin();
    make(new NamespaceBuilder().withNewMetadata().withName(name).endMetadata().build());
    try (InputStream manifest = Files.newInputStream(Path.of("manifests/role.yaml"))) {
      for (HasMetadata object : admin.load(manifest).items()) {
        object.getMetadata().setNamespace(name);
        if (object instanceof Role role) {
          change.accept(role);
        }
        admin.resource(object).create();
      }
    }
    await()
        .until(() -> admin.serviceAccounts().inNamespace(name).withName("default").get() != null);
  }

  static String resource(String file) throws IOException {
    try (InputStream content = ClusterFixture.class.getResourceAsStream(file)) {
      return new String(content.readAllBytes(), UTF_8);
    }
  }
}
