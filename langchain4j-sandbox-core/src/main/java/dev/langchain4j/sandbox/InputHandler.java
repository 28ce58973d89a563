package dev.langchain4j.sandbox;

import org.jspecify.annotations.Nullable;

/**
 * Answers Python's {@code input()}. It is called on a thread of the library's and may block. The
 * wait counts against the cell's timeout, and the thread is interrupted when the cell ends. A cell
 * asks one question at a time, but many cells may ask at once.
 */
@FunctionalInterface
public interface InputHandler {
  /**
   * Returns the line to hand to the code. Null, or an exception, raises {@code EOFError} there.
   *
   * @param prompt what the code asked; untrusted text
   */
  @Nullable String answer(CellInfo cell, String prompt) throws Exception;
}
