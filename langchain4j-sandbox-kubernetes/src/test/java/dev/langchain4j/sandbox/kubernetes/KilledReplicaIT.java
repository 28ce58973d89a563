package dev.langchain4j.sandbox.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.OtherJvm;
import dev.langchain4j.sandbox.contract.Tiers;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@Tag(Tiers.EXTENDED)
class KilledReplicaIT {
  private final String application = "killed-" + UUID.randomUUID();

  @Test
  void should_go_on_without_a_killed_replica_and_end_without_both() throws Exception {
    String kubeconfig = TestCluster.variable("SANDBOX_TEST_KUBECONFIG");
    Process one = OtherJvm.start(Replica.class, application, kubeconfig);
    Process other = OtherJvm.start(Replica.class, application, kubeconfig);
    try {
      assertThat(one.inputReader(UTF_8).readLine()).isEqualTo("ready");
      assertThat(other.inputReader(UTF_8).readLine()).isEqualTo("ready");

      assertThat(run(one, "turns = ['one']; len(turns)")).isEqualTo("1");
      assertThat(run(other, "turns.append('other'); len(turns)")).isEqualTo("2");
      assertThat(run(one, "turns.append('one'); len(turns)")).isEqualTo("3");
      one.destroyForcibly().waitFor();
      assertThat(run(other, "turns")).isEqualTo("['one', 'other', 'one']");
    } finally {
      one.destroyForcibly().waitFor();
      other.destroyForcibly().waitFor();
    }

    // The conversation's pod idles out, and the pooled ones miss their replicas.
    assertThat(TestCluster.podsOf(application)).anyMatch(PodState::isRunning);
    await()
        .atMost(Duration.ofSeconds(150))
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(
            () ->
                assertThat(TestCluster.podsOf(application))
                    .allMatch(pod -> pod.getStatus().getPhase().equals("Succeeded")));
    SandboxRegistry.builder()
        .runtime(TestCluster.runtime().build())
        .application(application)
        .build()
        .close();
    assertThat(TestCluster.podsOf(application)).isEmpty();
  }

  private static String run(Process replica, String code) throws IOException {
    replica.outputWriter(UTF_8).append(code).append('\n').flush();
    return replica.inputReader(UTF_8).readLine();
  }
}
