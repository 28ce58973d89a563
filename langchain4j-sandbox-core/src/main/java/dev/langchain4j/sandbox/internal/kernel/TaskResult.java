package dev.langchain4j.sandbox.internal.kernel;

import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.spi.Outcome;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a task ended.
 *
 * @param loss why its kernel ended under it, or null if it did not
 * @param processLosses a note on each language whose process died, while the sandbox lives on
 * @param refusals the hosts and packages that it was refused
 */
public record TaskResult(
    Outcome outcome,
    List<Output> outputs,
    @Nullable String loss,
    List<Note> processLosses,
    List<String> refusals) {

  public TaskResult with(List<Note> processLosses, List<String> refusals) {
    return new TaskResult(outcome, outputs, loss, processLosses, refusals);
  }

  /** For a caller that has no use for the result of a task whose kernel ended under it. */
  public TaskResult orThrowIfLost() {
    if (loss != null) {
      throw Failures.lost(loss);
    }
    return this;
  }
}
