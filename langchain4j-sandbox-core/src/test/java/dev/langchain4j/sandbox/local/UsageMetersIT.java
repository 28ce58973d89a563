package dev.langchain4j.sandbox.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.CapturedLog;
import dev.langchain4j.sandbox.metrics.SandboxMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.search.RequiredSearch;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class UsageMetersIT {
  private final MeterRegistry meters = new SimpleMeterRegistry();

  private RequiredSearch acmes(String meter) {
    return meters.get(meter).tag("tenant", "acme");
  }

  @Test
  void should_meter_a_tenants_cpu_time_in_and_between_cells() {
    Duration allowance = Duration.ofMillis(200);
    SandboxSpec spec =
        SandboxSpec.builder().metadata("tenant", "acme").idleCpuTime(allowance).build();
    Execution cell;
    try (SandboxRegistry sandboxes =
            SandboxRegistry.builder()
                .runtime(ThisMachine.namespacesWithCgroups())
                .listener(SandboxMetrics.in(meters, "tenant", 10))
                .build();
        CapturedLog log = new CapturedLog()) {
      cell = sandboxes.open(spec).run(Cell.shell("yes >/dev/null &"));

      await()
          .ignoreExceptions()
          .until(
              () ->
                  acmes("sandbox.idle.cpu.exceeded").tag("action", "paused").counter().count()
                      == 1);
      assertThat(log.warnings())
          .singleElement()
          .asString()
          .contains("used up its idleCpuTime", cell.sandboxId().orElseThrow(), "acme");
    }

    double inCell = (double) cell.usage().cpuTime().orElseThrow().toNanos() / 1e9;
    assertThat(acmes("sandbox.executions.cpu").counter().count()).isCloseTo(inCell, within(1e-9));
    assertThat(acmes("sandbox.ends.cpu").counter().count()).isGreaterThan(inCell + 0.2);
    assertThat(acmes("sandbox.ends.memory").summary().max()).isGreaterThan(1 << 20);
  }
}
