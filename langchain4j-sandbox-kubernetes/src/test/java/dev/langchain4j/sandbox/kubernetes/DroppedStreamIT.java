package dev.langchain4j.sandbox.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag(Tiers.EXTENDED)
class DroppedStreamIT extends ContractFixture {
  private Wire wire;

  @Override
  protected SandboxRuntime runtime() {
    Config config = TestCluster.config("SANDBOX_TEST_KUBECONFIG");
    try {
      wire = new Wire(URI.create(config.getMasterUrl()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    config.setMasterUrl(wire.address());
    KubernetesClient client = new KubernetesClientBuilder().withConfig(config).build();
    return TestCluster.runtime().client(client).reconnectTimeout(Duration.ofSeconds(10)).build();
  }

  @Test
  void should_run_a_cell_once_and_lose_none_of_its_output() throws IOException {
    sandbox.run("import os, time\nruns = 0");
    String code =
        "runs += 1\nfor i in range(40): print(i); time.sleep(0.05)\nwhile not os.path.exists('go'): time.sleep(0.05)";
    CompletableFuture<Execution> running = begin(sandbox, Cell.python(code));

    wire.cut();
    sandbox.files().write("between", new byte[1]);
    wire.mute();
    sandbox.files().write("go", new byte[1]);
    wire.cut();

    assertThat(running.join().stdout())
        .isEqualTo(IntStream.range(0, 40).mapToObj(i -> i + "\n").collect(Collectors.joining()));
    assertThat(sandbox.run("runs").text()).isEqualTo("1");
  }

  @Test
  void should_wait_for_a_result_behind_output_on_a_slow_link() {
    sandbox.run("1");
    wire.throttle(500_000);
    try {
      Cell chatty = Cell.python("print('x' * 6_000_000)").withTimeout(Duration.ofSeconds(2));

      assertThat(sandbox.run(chatty).stateLost()).isFalse();
    } finally {
      wire.throttle(Long.MAX_VALUE);
    }
  }

  @Test
  void should_move_a_file_exactly_over_streams_that_keep_dropping() {
    byte[] content = new byte[6 << 20];
    new Random(1).nextBytes(content);
    sandbox.run("1");
    int before = wire.cuts.get();
    wire.cutEvery(3 << 20);
    try {
      sandbox.files().write("data", content);
      assertThat(sandbox.files().read("data")).isEqualTo(content);
    } finally {
      wire.cutEvery(Long.MAX_VALUE);
    }

    assertThat(wire.cuts.get() - before).isGreaterThanOrEqualTo(4);
  }
}
