package dev.langchain4j.sandbox.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.code.CodeExecutionEngine;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SandboxExecutionEngineTest {
  private final FakeRuntime runtime =
      FakeRuntime.create()
          .when("count", cell -> cell.print(cell.variables().merge("n", "1", String::concat)))
          .when("language", cell -> cell.print(cell.language().name()))
          .when("1/0", cell -> cell.fail("ZeroDivisionError", "division by zero"));
  private final SandboxRegistry registry = SandboxRegistry.on(runtime);
  private final CodeExecutionEngine engine = SandboxExecutionEngine.of(registry, Language.PYTHON);

  @AfterEach
  void close() {
    registry.close();
  }

  @Test
  void should_give_each_call_a_fresh_sandbox_and_end_it() {
    assertThat(engine.execute("count")).isEqualTo("1");
    assertThat(engine.execute("count")).isEqualTo("1");
    assertThat(runtime.liveSandboxes()).isZero();
  }

  @Test
  void should_keep_state_in_a_sandbox_that_it_was_given() {
    try (Sandbox sandbox = registry.open()) {
      CodeExecutionEngine shared = SandboxExecutionEngine.of(sandbox, Language.PYTHON);

      assertThat(shared.execute("count")).isEqualTo("1");
      assertThat(shared.execute("count")).isEqualTo("11");
    }
  }

  @Test
  void should_run_the_chosen_language() {
    assertThat(SandboxExecutionEngine.of(registry, Language.JAVASCRIPT).execute("language"))
        .isEqualTo("JAVASCRIPT");
  }

  @Test
  void should_return_a_fault_in_the_code_and_throw_one_in_the_machinery() {
    assertThat(engine.execute("1/0")).contains("ZeroDivisionError", "division by zero");

    registry.close();

    assertThatThrownBy(() -> engine.execute("count")).isInstanceOf(SandboxException.class);
  }

  @Test
  void should_refuse_blank_code() {
    assertThatThrownBy(() -> engine.execute(" ")).hasMessage("code must not be null or blank");
    assertThat(runtime.cells()).isEmpty();
  }
}
