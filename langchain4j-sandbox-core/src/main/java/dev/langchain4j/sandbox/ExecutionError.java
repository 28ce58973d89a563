package dev.langchain4j.sandbox;

import dev.langchain4j.sandbox.internal.Checks;

/** An error that a cell raised. Immutable. */
public final class ExecutionError {
  private final String type;
  private final String message;
  private final String traceback;

  private ExecutionError(String type, String message, String traceback) {
    this.type = Checks.notNull(type, "type");
    this.message = Checks.notNull(message, "message");
    this.traceback = Checks.notNull(traceback, "traceback");
  }

  /** For runtimes and tests. A blank traceback is replaced by the type and the message. */
  public static ExecutionError of(String type, String message, String traceback) {
    return new ExecutionError(
        type, message, traceback.isBlank() ? type + ": " + message : traceback);
  }

  /** Such as {@code ValueError}. */
  public String type() {
    return type;
  }

  public String message() {
    return message;
  }

  /** Plain text that ends with the type and the message. */
  public String traceback() {
    return traceback;
  }

  @Override
  public String toString() {
    return type + ": " + message;
  }
}
