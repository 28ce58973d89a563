package dev.langchain4j.sandbox.kubernetes;

import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class KubernetesRuntimeTest {
  @Test
  void should_refuse_settings_that_no_cluster_would_take() {
    KubernetesRuntime.Builder builder = KubernetesRuntime.builder();

    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.namespace("a/../b"))
        .withMessageContaining("namespace");
    assertThatIllegalArgumentException().isThrownBy(() -> builder.userId(0));
    assertThatIllegalArgumentException().isThrownBy(() -> builder.pullRetryTimeout(Duration.ZERO));
    assertThatIllegalArgumentException().isThrownBy(() -> builder.cpuRequest(Double.NaN));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.reconnectTimeout(Duration.ofSeconds(1)));
  }

  @Test
  void should_name_an_api_server_that_does_not_answer() throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", HttpExchange::close);
    server.start();
    Config config = Config.empty();
    config.setMasterUrl("http://127.0.0.1:" + server.getAddress().getPort());
    config.setRequestRetryBackoffLimit(0);
    try (KubernetesClient client = new KubernetesClientBuilder().withConfig(config).build()) {
      KubernetesRuntime runtime = KubernetesRuntime.builder().client(client).build();

      assertThat(failure(Reason.UNAVAILABLE, () -> SandboxRegistry.on(runtime)))
          .contains(config.getMasterUrl(), "KUBECONFIG");
    } finally {
      server.stop(0);
    }
  }
}
