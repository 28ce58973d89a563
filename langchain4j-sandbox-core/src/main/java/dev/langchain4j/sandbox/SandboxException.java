package dev.langchain4j.sandbox;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The machinery failed. What the code in a cell does wrong is an {@link Execution} instead.
 *
 * <p>Switch on {@link #reason()}. The message is for operators: it can name hosts and paths, and
 * may be reworded.
 */
public final class SandboxException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What failed. Later releases may add reasons. */
  public enum Reason {
    /** The engine, the cluster or a program that the runtime needs cannot be reached. */
    UNAVAILABLE,
    /** The image cannot be pulled or built, or has no Python 3.10 or later. */
    BAD_IMAGE,
    /** The runtime cannot do or enforce what was asked. */
    UNSUPPORTED,
    /** A sandbox did not come up, or its set-up failed. */
    START_FAILED,
    /** No sandbox became free in time. */
    NO_CAPACITY,
    /** Too many of this conversation's calls are waiting, or this one waited too long. */
    BUSY,
    /** The sandbox or its registry was closed. */
    CLOSED,
    /** The sandbox died, stopped answering or broke the protocol. */
    LOST,
    /** The calling thread was interrupted. Its interrupt flag is set again. */
    CANCELLED,
    /** Code, a file or a value is over its bound. */
    TOO_LARGE,
    /** There is no such file, variable or request. */
    NOT_FOUND,
    /** A path is malformed, leads out of the workspace or names the wrong kind of thing. */
    INVALID_PATH,
    /** The workspace has no room. */
    DISK_FULL,
    /** Reading or writing a file failed for another reason. */
    IO,
    /** A cell or a variable's transfer did not succeed. See {@link #execution()}. */
    CELL_FAILED,
    /** An approval request was already decided, or has expired. */
    ALREADY_DECIDED
  }

  private final Reason reason;
  private final transient @Nullable Execution execution;

  public SandboxException(Reason reason, String message) {
    this(reason, message, null);
  }

  public SandboxException(Reason reason, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.reason = reason;
    this.execution = null;
  }

  SandboxException(Execution execution) {
    super("The cell ended with " + execution.status() + ":\n" + execution.text());
    this.reason = Reason.CELL_FAILED;
    this.execution = execution;
  }

  public Reason reason() {
    return reason;
  }

  /** The execution that {@link Execution#orThrow()} refused. */
  public Optional<Execution> execution() {
    return Optional.ofNullable(execution);
  }
}
