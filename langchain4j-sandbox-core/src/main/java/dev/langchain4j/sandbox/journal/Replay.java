package dev.langchain4j.sandbox.journal;

import dev.langchain4j.sandbox.Execution;
import java.util.List;

/** How a journal's second run compares with its first. Immutable. */
public interface Replay {
  /** The new executions, in order. */
  List<Execution> executions();

  /** The cells whose status, cleaned text, images or changed files differ. */
  List<Difference> differences();

  /**
   * Uploads and variables whose content the journal lacks, and which were not replayed. Where whole
   * entries were cut, it also has a sentence in brackets that says so.
   */
  List<String> missingInputs();

  /** Whether whole entries had been cut from the journal, so that only the rest was done again. */
  default boolean partial() {
    return false;
  }

  /** One cell, then and now. */
  interface Difference {
    Execution recorded();

    Execution replayed();
  }
}
