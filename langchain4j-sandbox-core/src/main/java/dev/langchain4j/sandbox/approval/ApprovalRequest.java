package dev.langchain4j.sandbox.approval;

import dev.langchain4j.sandbox.Execution;
import java.time.Instant;
import java.util.Optional;

/** A call that was put to a person, as it stood when it was read. */
public interface ApprovalRequest extends ToolCall {
  /** Where a request stands. Later releases may add states. */
  enum State {
    PENDING,
    /** Approved, and running in this instance. */
    RUNNING,
    /** Approved and over. See {@link #execution()}. */
    DONE,
    /** Approved, with no outcome recorded: its instance crashed, or another is still running it. */
    UNKNOWN,
    DENIED,
    EXPIRED
  }

  /** Cannot be guessed. */
  String id();

  State state();

  Instant requestedAt();

  Instant expiresAt();

  /** What came of it. Absent unless it is done, and if its sandbox could not be started. */
  Optional<Execution> execution();
}
