package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.util.regex.Pattern;

/**
 * Words a failed set-up. The message is logged as a warning, so it says which step failed and how,
 * and quotes nothing. What the step threw can hold code and output, and is only the cause.
 */
final class SetupFailure {
  /** Code can give an error any name, so only those of the usual form are shown. */
  private static final Pattern ERROR_TYPE = Pattern.compile("[A-Za-z]{0,40}(Error|Exception)");

  private SetupFailure() {}

  /** {@code step} counts from 1. */
  static SandboxException of(int step, int steps, RuntimeException thrown) {
    return new SandboxException(
        Reason.START_FAILED,
        "The sandbox's set-up failed in step %d of %d: %s".formatted(step, steps, how(thrown)),
        thrown);
  }

  private static String how(RuntimeException thrown) {
    if (!(thrown instanceof SandboxException known)) {
      return "it threw " + thrown.getClass().getName();
    } else if (known.execution().isPresent()) {
      return how(known.execution().get());
    } else if (known.reason() == Reason.LOST) {
      return String.valueOf(known.getMessage());
    }
    Throwable cause = known.getCause();
    return "it ended with "
        + known.reason()
        + (cause == null ? "" : " (" + cause.getClass().getName() + ")");
  }

  private static String how(Execution execution) {
    String detail =
        execution.exitCode().isPresent()
            ? " (exit status " + execution.exitCode().getAsInt() + ")"
            : execution
                .error()
                .map(ExecutionError::type)
                .filter(ERROR_TYPE.asMatchPredicate())
                .map(type -> " (" + type + ")")
                .orElse("");
    return "its code ended with " + execution.status() + detail;
  }
}
