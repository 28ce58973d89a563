package dev.langchain4j.sandbox.internal.tools;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.internal.Text;
import org.jspecify.annotations.Nullable;

/** What a tool call comes to, before it is worded: an execution, or a sentence in its place. */
public record Answer(
    @Nullable Execution execution,
    String message,
    @Nullable SandboxException failure,
    @Nullable ApprovalRequest pending) {
  static Answer of(Execution execution) {
    return new Answer(execution, "", null, null);
  }

  static Answer saying(String message) {
    return new Answer(null, message, null, null);
  }

  static Answer denied(String reason) {
    return saying("The code was not run, because it was denied: " + Text.line(reason, 500));
  }

  /** The model gets no details of the host, which an exception's message may hold. */
  static Answer failed(SandboxException failure) {
    String message =
        switch (failure.reason()) {
          case TOO_LARGE -> failure.getMessage() + ".";
          case NO_CAPACITY, BUSY ->
              "The code was not run: the sandbox service is busy. Try once more, or tell the user to try later.";
          case LOST ->
              "The sandbox ended before the code finished. Try once more, and only if that fails too, call reset_sandbox.";
          case CLOSED, CANCELLED ->
              "The code did not finish: the sandbox was closed. Do not run it again.";
          default ->
              "The code was not run: the sandbox is unavailable. Tell the user, and do not guess the result.";
        };
    return new Answer(null, message, failure, null);
  }
}
