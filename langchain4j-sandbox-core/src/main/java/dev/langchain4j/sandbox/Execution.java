package dev.langchain4j.sandbox;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;

/**
 * What came of one cell. Immutable. A fault in the code is an execution like any other; see {@link
 * #orThrow()}. Everything in it that the sandbox wrote is untrusted.
 */
public interface Execution extends CellInfo {
  /** How a cell ended. Later releases may add statuses. */
  enum Status {
    OK,
    /** It raised an error, or a shell command's exit status was not zero. */
    ERROR,
    TIMED_OUT,
    /** {@link Sandbox#interrupt()} stopped it. */
    INTERRUPTED,
    OUT_OF_MEMORY,
    /** Its language's process died. Files remain. */
    CRASHED,
    /** The whole sandbox ended under it. */
    LOST
  }

  Status status();

  default boolean succeeded() {
    return status() == Status.OK;
  }

  /** The code as it ran, after any repair. */
  String executedCode();

  /** Text, displays, the value and the error, in the order written. */
  List<Output> outputs();

  /** All that was kept of standard output, child processes' included. See {@link #truncated()}. */
  default String stdout() {
    return joined(Output.Kind.STDOUT);
  }

  /** All that was kept of standard error. A traceback is in {@link #error()} instead. */
  default String stderr() {
    return joined(Output.Kind.STDERR);
  }

  /** The last expression's value, as text. */
  default Optional<String> value() {
    return outputs().stream()
        .filter(output -> output.kind() == Output.Kind.VALUE)
        .map(Output::text)
        .reduce((first, last) -> last);
  }

  /** What the code raised. A cell can fail without one, so test {@link #succeeded()}. */
  Optional<ExecutionError> error();

  /** A shell cell's exit status. */
  OptionalInt exitCode();

  /** Charts and other pictures. */
  default List<OutputImage> images() {
    return outputs().stream().flatMap(output -> output.image().stream()).toList();
  }

  /** The dataframes that were displayed or were the last expression's value. */
  default List<OutputTable> tables() {
    return outputs().stream().flatMap(output -> output.table().stream()).toList();
  }

  /** Files created, changed or deleted since the cell before, uploads aside. At most 1,000. */
  List<FileChange> changedFiles();

  /** Whether output was left out for passing {@link SandboxSpec#outputBytes()}. */
  default boolean truncated() {
    return outputs().stream().anyMatch(output -> output.kind() == Output.Kind.CUT);
  }

  /** Sentences on what else happened: a limit that was met, state that was lost. */
  List<String> notes();

  /**
   * Whether state of earlier cells may be missing; {@link #notes()} say what was lost or restored.
   */
  boolean stateLost();

  Instant startedAt();

  /** How long it ran, without the waits for a sandbox and for its turn. */
  Duration duration();

  /**
   * What the sandbox used while the cell ran, child processes and background work included. It is
   * unknown where the runtime cannot count, and for a {@link Status#LOST} cell.
   */
  default Usage usage() {
    return Usage.unknown();
  }

  /** The result as a model would read it, cleaned and cut to 10,000 characters. */
  String text();

  /**
   * Returns this execution if it succeeded.
   *
   * @throws SandboxException with the reason {@code CELL_FAILED} if not
   */
  default Execution orThrow() {
    if (!succeeded()) {
      throw new SandboxException(this);
    }
    return this;
  }

  private String joined(Output.Kind kind) {
    return outputs().stream()
        .filter(output -> output.kind() == kind)
        .map(Output::text)
        .collect(Collectors.joining());
  }
}
