package dev.langchain4j.sandbox.benchmarks;

import dev.langchain4j.agent.tool.P;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.docker.DockerRuntime;
import java.util.Locale;
import java.util.UUID;

/** A call of a Java tool from Python, against a trivial cell in the same sandbox. */
public final class JavaToolsBenchmark {
  private static final int BATCH = 200;
  private static final int WARM_UP = 10;
  private static final int ROUNDS = 20;
  private static final String CALLS =
      "for n in range(" + BATCH + "): assert tools.next(number=n) == n + 1";

  private JavaToolsBenchmark() {}

  @Tool
  public int next(@P(name = "number", value = "Any number") int number) {
    return number + 1;
  }

  public static void main(String[] arguments) {
    try (SandboxRegistry registry = SandboxRegistry.on(DockerRuntime.create());
        Sandbox sandbox = registry.open()) {
      CodeInterpreter interpreter =
          CodeInterpreter.builder().sandbox(sandbox).javaTools(new JavaToolsBenchmark()).build();
      InvocationContext context =
          InvocationContext.builder().invocationId(UUID.randomUUID()).build();
      Samples calls = new Samples();
      Samples cells = new Samples();
      for (int round = -WARM_UP; round < ROUNDS; round++) {
        (round < 0 ? new Samples() : calls)
            .time(() -> interpreter.runPython(CALLS, context).execution().orElseThrow().orThrow());
        (round < 0 ? new Samples() : cells).time(() -> runTrivialCells(sandbox));
      }
      System.out.printf(
          Locale.ROOT,
          "Java tool call %.3f ms, trivial cell %.3f ms, ratio %.2f%n",
          calls.median() / BATCH,
          cells.median() / BATCH,
          calls.median() / cells.median());
    }
  }

  private static void runTrivialCells(Sandbox sandbox) {
    for (int cell = 0; cell < BATCH; cell++) {
      sandbox.run("pass").orThrow();
    }
  }
}
