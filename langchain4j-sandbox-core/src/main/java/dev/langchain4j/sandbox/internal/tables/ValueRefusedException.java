package dev.langchain4j.sandbox.internal.tables;

/**
 * A value would not arrive exactly. The message describes it and the way out, but never holds it.
 */
final class ValueRefusedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  ValueRefusedException(String message) {
    super(message);
  }
}
