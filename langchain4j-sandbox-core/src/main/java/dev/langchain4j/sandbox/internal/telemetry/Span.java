package dev.langchain4j.sandbox.internal.telemetry;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.SandboxException;

/**
 * One operation in a trace. It belongs to the thread that started it. Spans leave the application,
 * so no method takes text that could come from code, output or a memory id.
 */
public interface Span extends AutoCloseable {
  Span NONE = new Span() {};

  /** The outcomes that no public enum has. */
  enum Outcome {
    OK,
    /** A checkpoint gave way to a cell. */
    ABORTED,
    /** A checkpoint was not written, or lacks some of what had changed. */
    INCOMPLETE,
    /** A Java tool's arguments were wrong, or its policy said no. */
    REFUSED,
    FAILED
  }

  default void attribute(Attribution whose) {}

  default void language(Language language) {}

  /** Records a cell's id, language and status. */
  default void execution(Execution execution) {}

  /** The name is that of one of the application's tools, never one that code has made up. */
  default void tool(String name) {}

  /** An outcome that is no error. Until this or {@link #fail} is called, it is {@code OK}. */
  default void outcome(Enum<?> outcome) {}

  /** An outcome that marks the span as an error. */
  default void fail(Enum<?> outcome) {}

  /** Records only the failure's reason, since its message and causes may quote anything. */
  default void fail(Throwable failure) {
    Enum<?> outcome = failure instanceof SandboxException known ? known.reason() : Outcome.FAILED;
    fail(outcome);
  }

  @Override
  default void close() {}
}
