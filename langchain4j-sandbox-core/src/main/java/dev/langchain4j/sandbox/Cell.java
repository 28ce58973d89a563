package dev.langchain4j.sandbox;

import dev.langchain4j.sandbox.internal.Checks;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Code to run, with how to run it. Immutable. A Markdown fence around the whole code is removed
 * when it runs.
 */
public final class Cell {
  private final Language language;
  private final String code;
  private final @Nullable Duration timeout;
  private final @Nullable SandboxListener listener;
  private final @Nullable InputHandler inputHandler;

  private Cell(
      Language language,
      String code,
      @Nullable Duration timeout,
      @Nullable SandboxListener listener,
      @Nullable InputHandler inputHandler) {
    this.language = language;
    this.code = code;
    this.timeout = timeout;
    this.listener = listener;
    this.inputHandler = inputHandler;
  }

  /**
   * A cell in any language.
   *
   * @throws IllegalArgumentException if the code is null or blank
   */
  public static Cell of(Language language, String code) {
    return new Cell(
        Checks.notNull(language, "language"), Checks.notBlank(code, "code"), null, null, null);
  }

  public static Cell python(String code) {
    return of(Language.PYTHON, code);
  }

  /** A shell command. The working directory and variables last into later shell cells. */
  public static Cell shell(String command) {
    return of(Language.SHELL, command);
  }

  public static Cell javascript(String code) {
    return of(Language.JAVASCRIPT, code);
  }

  public static Cell typescript(String code) {
    return of(Language.TYPESCRIPT, code);
  }

  /** A copy with its own time limit, longer or shorter than the spec's. */
  public Cell withTimeout(Duration timeout) {
    return new Cell(language, code, Checks.positive(timeout, "timeout"), listener, inputHandler);
  }

  /**
   * A copy whose {@code onCell}, {@code onOutput} and {@code onExecution} events also go to this
   * listener, which replaces any that the cell had.
   */
  public Cell withListener(SandboxListener listener) {
    return new Cell(language, code, timeout, Checks.notNull(listener, "listener"), inputHandler);
  }

  /** A copy whose {@code input()} calls this handler answers, instead of the registry's. */
  public Cell withInputHandler(InputHandler inputHandler) {
    return new Cell(
        language, code, timeout, listener, Checks.notNull(inputHandler, "inputHandler"));
  }

  public Language language() {
    return language;
  }

  public String code() {
    return code;
  }

  /** Absent if the spec's {@link SandboxSpec#timeout() timeout} applies. */
  public Optional<Duration> timeout() {
    return Optional.ofNullable(timeout);
  }

  public Optional<SandboxListener> listener() {
    return Optional.ofNullable(listener);
  }

  public Optional<InputHandler> inputHandler() {
    return Optional.ofNullable(inputHandler);
  }

  /** Leaves the code out, so that it reaches no log by accident. */
  @Override
  public String toString() {
    return "Cell[" + language + ", " + code.length() + " characters]";
  }
}
