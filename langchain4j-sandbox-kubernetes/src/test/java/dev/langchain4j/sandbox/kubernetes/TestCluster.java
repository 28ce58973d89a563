package dev.langchain4j.sandbox.kubernetes;

import static org.junit.jupiter.api.Assumptions.abort;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The cluster of {@code scripts/cluster up}. The user's own KUBECONFIG is never touched. */
final class TestCluster {
  static final String NAMESPACE = "sandboxes";

  private static final Map<String, KubernetesClient> CLIENTS = new ConcurrentHashMap<>();

  private TestCluster() {}

  /** A runtime with the shipped role's permissions and no others. */
  static KubernetesRuntime.Builder runtime() {
    return KubernetesRuntime.builder().client(application()).image(variable("SANDBOX_TEST_IMAGE"));
  }

  static KubernetesClient application() {
    return client("SANDBOX_TEST_KUBECONFIG");
  }

  /** For setting a scene and looking at it. */
  static KubernetesClient admin() {
    return client("SANDBOX_TEST_ADMIN_KUBECONFIG");
  }

  static List<Pod> podsOf(String application) {
    return admin()
        .pods()
        .inNamespace(NAMESPACE)
        .withLabel(PodRecord.APPLICATION, application)
        .list()
        .getItems();
  }

  static void deletePodsOf(String application) {
    podsOf(application).forEach(pod -> admin().resource(pod).withGracePeriod(0).delete());
  }

  static Config config(String variable) {
    Config config = Config.fromKubeconfig(new File(variable(variable)));
    config.setRequestRetryBackoffLimit(3);
    return config;
  }

  private static KubernetesClient client(String variable) {
    return CLIENTS.computeIfAbsent(
        variable, name -> new KubernetesClientBuilder().withConfig(config(name)).build());
  }

  static String variable(String name) {
    String value = System.getenv(name);
    if (value != null) {
      return value;
    }
    String reason = "There is no test cluster. Start one with: eval \"$(scripts/cluster up)\"";
    if ("true".equals(System.getenv("CI"))) {
      throw new AssertionError(reason);
    }
    return abort(reason);
  }
}
