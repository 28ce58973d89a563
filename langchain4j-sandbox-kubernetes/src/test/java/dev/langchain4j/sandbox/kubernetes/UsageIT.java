package dev.langchain4j.sandbox.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.IdleCpuAction;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.contract.UsageEvents;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Usage and the allowance between cells, in a pod that two replicas share. */
class UsageIT extends ContractFixture {
  private static final Duration ALLOWANCE = Duration.ofMillis(300);

  private final String application = "usage-" + UUID.randomUUID();
  private final UsageEvents events = new UsageEvents();

  @Override
  protected SandboxRuntime runtime() {
    return TestCluster.runtime().build();
  }

  @Override
  protected SandboxRegistry.Builder registry() {
    return super.registry().application(application).listener(events);
  }

  @Test
  void should_let_a_replica_attach_to_a_paused_pod_and_give_it_the_note_and_the_totals() {
    use(SandboxSpec.builder().idleCpuTime(ALLOWANCE));
    sandbox.run("import subprocess\njob = subprocess.Popen('yes', stdout=subprocess.DEVNULL)");
    SandboxInfo pod = sandboxes.list().get(0);
    events.awaitAction(pod.id(), IdleCpuAction.PAUSED);

    try (SandboxRegistry second =
        registry().spec(SandboxSpec.builder().idleCpuTime(ALLOWANCE).build()).build()) {
      Sandbox twin = second.get(conversation);
      twin.files().write("sent.txt", "during the pause");
      Execution next = twin.run("job.kill()\nopen('sent.txt').read()");

      assertThat(next.value()).contains("'during the pause'");
      assertThat(next.notes()).singleElement().asString().contains("they were paused");
      assertThat(next.usage().peakMemoryBytes()).isPresent();
    }

    assertThat(events.awaitEnd(pod.id()).cpuTime().orElseThrow())
        .isGreaterThan(pod.usage().cpuTime().orElseThrow().plus(ALLOWANCE));
    assertThat(sandbox.run("1").notes()).isEmpty();
  }
}
