package dev.langchain4j.sandbox.benchmarks;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.docker.DockerRuntime;
import java.util.Locale;

/** How a cell's time grows with the workspace, in which each cell's changes must be found. */
public final class WorkspaceFilesBenchmark {
  private static final int FEW = 1_000;
  private static final int MANY = 10_000;
  private static final int WARM_UP = 30;
  private static final int ROUNDS = 200;
  private static final String FILL =
      """
      import os
      for i in range(%d):
          os.makedirs(f"d{i // 100}", exist_ok=True)
          with open(f"d{i // 100}/f{i}.txt", "w") as file:
              file.write("x")
      """;

  private WorkspaceFilesBenchmark() {}

  public static void main(String[] arguments) {
    try (SandboxRegistry registry = SandboxRegistry.on(DockerRuntime.create());
        Sandbox few = registry.open();
        Sandbox many = registry.open()) {
      few.run(String.format(Locale.ROOT, FILL, FEW)).orThrow();
      many.run(String.format(Locale.ROOT, FILL, MANY)).orThrow();
      for (int round = 0; round < WARM_UP; round++) {
        changeOneFile(few);
        changeOneFile(many);
      }
      Samples withFew = new Samples();
      Samples withMany = new Samples();
      for (int round = 0; round < ROUNDS; round++) {
        withFew.time(() -> changeOneFile(few));
        withMany.time(() -> changeOneFile(many));
      }
      print(FEW, withFew);
      print(MANY, withMany);
      System.out.printf(
          Locale.ROOT,
          "ratio %.2f (linear growth is %d)%n",
          withMany.median() / withFew.median(),
          MANY / FEW);
    }
  }

  private static void changeOneFile(Sandbox sandbox) {
    Execution execution =
        sandbox.run("with open('d5/f500.txt', 'a') as file: file.write('x')").orThrow();
    if (execution.changedFiles().size() != 1) {
      throw new IllegalStateException(
          "The cell changed one file, but these were reported: " + execution.changedFiles());
    }
  }

  private static void print(int files, Samples samples) {
    System.out.printf(
        Locale.ROOT,
        "%,6d files: median %.2f ms a cell, p99 %.2f ms%n",
        files,
        samples.median(),
        samples.p99());
  }
}
