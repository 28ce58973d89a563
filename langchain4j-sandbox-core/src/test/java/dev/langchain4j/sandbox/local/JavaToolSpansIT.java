package dev.langchain4j.sandbox.local;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static dev.langchain4j.sandbox.contract.RecordedSpans.attribute;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.agent.tool.P;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.RecordedSpans;
import org.junit.jupiter.api.Test;

class JavaToolSpansIT {
  private final RecordedSpans spans = new RecordedSpans();

  /** Tools that Python calls. */
  public final class Orders {
    @Tool
    public String find(@P(name = "customer", value = "whose") String customer) {
      return spans.within("query", () -> customer);
    }

    @Tool
    public int cancel(@P(name = "customer", value = "whose") String customer) {
      return Integer.parseInt(customer);
    }
  }

  @Test
  void should_put_a_tools_call_under_its_cell_and_the_tools_own_spans_under_that() {
    try (SandboxRegistry sandboxes =
        SandboxRegistry.builder()
            .runtime(ThisMachine.namespaces())
            .observations(spans.observations())
            .build()) {
      CodeInterpreter interpreter =
          CodeInterpreter.builder().registry(sandboxes).javaTools(new Orders()).build();
      String code =
          """
          print(tools.find(customer='PRIVATE'))
          try:
              tools.find(customer=['PRIVATE'])
          except Exception:
              tools.cancel(customer='PRIVATE')
          """;

      CodeResult result =
          spans.within("request", () -> interpreter.runPython(code, contextOf("PRIVATE")));

      assertThat(result.text())
          .startsWith("PRIVATE")
          .contains("NumberFormatException: For input string: \"PRIVATE");
    }

    assertThat(spans.named("sandbox.java.tool"))
        .map(
            span ->
                String.join(
                    " ",
                    spans.parentOf(span),
                    attribute(span, "sandbox.tool"),
                    attribute(span, "sandbox.outcome")))
        .containsExactly(
            "sandbox.cell find ok", "sandbox.cell find refused", "sandbox.cell cancel failed");
    assertThat(spans.parentOf(spans.only("query"))).isEqualTo("sandbox.java.tool");
    assertThat(spans.parentOf(spans.only("sandbox.cell"))).isEqualTo("request");
    assertThat(spans.exported()).doesNotContain("PRIVATE");
  }
}
