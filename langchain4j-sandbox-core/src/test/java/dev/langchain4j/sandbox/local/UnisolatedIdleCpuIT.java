package dev.langchain4j.sandbox.local;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.Usage;
import dev.langchain4j.sandbox.contract.IdleCpuContract;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** With no control group of its own, so that the time is summed from {@code /proc}. */
@Tag(Tiers.OTHER_KERNEL)
@EnabledOnOs(OS.LINUX)
class UnisolatedIdleCpuIT extends IdleCpuContract {
  @Override
  protected SandboxRuntime runtime() {
    return ThisMachine.unisolated();
  }

  @Test
  @Tag(Tiers.ALWAYS)
  void should_say_that_usage_is_unknown() {
    assertThat(sandbox.run("sum(range(10**6))").usage()).isEqualTo(Usage.unknown());
    assertThat(sandboxes.list()).extracting(SandboxInfo::usage).containsExactly(Usage.unknown());
  }
}
