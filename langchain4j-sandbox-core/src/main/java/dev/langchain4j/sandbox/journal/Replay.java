package dev.langchain4j.sandbox.journal;

import dev.langchain4j.sandbox.Execution;
import java.util.List;

/** How a journal's second run compares with its first. Immutable. */
public interface Replay {
  /** The new executions, in order. */
  List<Execution> executions();

  /** The cells whose status, cleaned text, images or changed files differ. */
  List<Difference> differences();

  /** Uploads and variables that were too large to record, and so were not replayed. */
  List<String> missingInputs();

  /** One cell, then and now. */
  interface Difference {
    Execution recorded();

    Execution replayed();
  }
}
