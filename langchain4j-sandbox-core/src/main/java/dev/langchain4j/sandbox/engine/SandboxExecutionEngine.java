package dev.langchain4j.sandbox.engine;

import dev.langchain4j.code.CodeExecutionEngine;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.internal.Checks;
import java.util.function.Function;

/**
 * Takes the place of LangChain4j's GraalVM and Judge0 engines. Thread-safe. It closes neither the
 * registry nor a sandbox that it was given, and asks no approval policy.
 */
public final class SandboxExecutionEngine implements CodeExecutionEngine {
  private final Language language;
  private final Function<Cell, Execution> runner;

  private SandboxExecutionEngine(Language language, Function<Cell, Execution> runner) {
    this.language = Checks.notNull(language, "language");
    this.runner = runner;
  }

  /** Runs each call in a fresh sandbox, which ends with it. */
  public static SandboxExecutionEngine of(SandboxRegistry registry, Language language) {
    Checks.notNull(registry, "registry");
    return new SandboxExecutionEngine(
        language,
        cell -> {
          try (Sandbox sandbox = registry.open()) {
            return sandbox.run(cell);
          }
        });
  }

  /** Runs every call in this sandbox, so all callers share its variables and files. */
  public static SandboxExecutionEngine of(Sandbox sandbox, Language language) {
    return new SandboxExecutionEngine(language, Checks.notNull(sandbox, "sandbox")::run);
  }

  /**
   * Runs the code, and returns its {@link Execution#text()}: the output, then the last expression's
   * value or the error.
   *
   * @throws IllegalArgumentException if the code is null or blank
   * @throws SandboxException if the machinery fails
   */
  @Override
  public String execute(String code) {
    return runner.apply(Cell.of(language, code)).text();
  }
}
