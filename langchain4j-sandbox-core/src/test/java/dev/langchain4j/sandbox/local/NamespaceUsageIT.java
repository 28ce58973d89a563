package dev.langchain4j.sandbox.local;

import static dev.langchain4j.sandbox.contract.UsageEvents.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.Usage;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.contract.UsageEvents;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Usage where it meets the journal, the warm pool and a sandbox's end. */
class NamespaceUsageIT extends ContractFixture {
  private static final Duration WORK = Duration.ofMillis(500);
  private static final long BLOCK_BYTES = 100_000_000;
  private static final String BURN =
      """
      import time
      block = b'x' * 100_000_000
      del block
      end = time.process_time() + 0.5
      while time.process_time() < end: pass
      """;

  @TempDir static Path store;

  private final UsageEvents events = new UsageEvents();

  @Override
  protected SandboxRuntime runtime() {
    return ThisMachine.namespacesWithCgroups();
  }

  @Override
  protected SandboxRegistry.Builder registry() {
    return super.registry().listener(events).store(SandboxStore.inFolder(store));
  }

  @Test
  void should_keep_a_cells_usage_in_the_journal_and_end_with_the_latest_totals() {
    Execution execution = sandbox.run(BURN).orThrow();
    SandboxInfo listed = sandboxes.list().get(0);
    sandboxes.evict(conversation);

    Usage cell = execution.usage();
    Usage totals = events.awaitEnd(listed.id());
    assertThat(cpu(cell)).isGreaterThan(WORK).isLessThan(cpu(listed.usage()));
    assertThat(cpu(totals)).as("with the last save").isGreaterThan(cpu(listed.usage()));
    assertThat(peak(cell)).isGreaterThan(BLOCK_BYTES).isLessThanOrEqualTo(peak(totals));
    assertThat(sandbox.journal().execution(execution.id()).orElseThrow().usage()).isEqualTo(cell);
  }

  @Test
  void should_not_let_code_reset_the_counts() {
    Execution execution =
        sandbox.run(
            Cell.shell(
                "for file in $(find /sys/fs/cgroup -type f); do echo 0 >$file && echo wrote || echo refused; done"));

    assertThat(execution.stdout()).contains("refused").doesNotContain("wrote");
  }

  @Test
  void should_leave_the_warm_pools_imports_out_of_the_totals(@TempDir Path folder)
      throws IOException {
    Path module = Files.writeString(folder.resolve("heavy.py"), BURN);
    SandboxSpec spec = SandboxSpec.builder().pythonPackage(module).build();
    try (SandboxRegistry pooled = registry().spec(spec).warmPool(1, "heavy").build()) {
      await().atMost(PATIENCE).until(() -> !pooled.list().isEmpty());
      SandboxInfo waiting = pooled.list().get(0);
      assertThat(waiting.usage()).isEqualTo(Usage.unknown());

      try (Sandbox taken = pooled.open(spec.toBuilder().idleCpuTime(WORK).build())) {
        assertThat(taken.run("import sys\n'heavy' in sys.modules").value()).contains("True");
      }

      Usage totals = events.awaitEnd(waiting.id());
      assertThat(cpu(totals)).isPositive().isLessThan(WORK);
      assertThat(peak(totals)).isPositive().isLessThan(BLOCK_BYTES);
    }
  }

  private static Duration cpu(Usage usage) {
    return usage.cpuTime().orElseThrow();
  }

  private static long peak(Usage usage) {
    return usage.peakMemoryBytes().orElseThrow();
  }
}
