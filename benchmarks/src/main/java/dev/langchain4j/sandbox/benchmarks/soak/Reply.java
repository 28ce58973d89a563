package dev.langchain4j.sandbox.benchmarks.soak;

import java.util.List;

/**
 * An {@link Application}'s answer, as one line of JSON on its stdout.
 *
 * @param outcome the name of a cell's status or of a failure's reason, or one of the constants
 * @param text a cell's stdout if it succeeded, and otherwise what went wrong
 * @param notes a cell's notes, or what was to be listed
 */
record Reply(long number, String outcome, String text, boolean stateLost, List<String> notes) {
  static final String OK = "OK";

  /** The call threw something other than a {@code SandboxException}. */
  static final String THREW = "THREW";

  /** The JVM ended first, so the call may or may not have taken effect. */
  static final String UNANSWERED = "UNANSWERED";

  static Reply of(long number, String outcome, String text) {
    return new Reply(number, outcome, text, false, List.of());
  }

  boolean succeeded() {
    return outcome.equals(OK);
  }
}
