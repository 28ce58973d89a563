package dev.langchain4j.sandbox.journal;

import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Execution;
import java.time.Instant;
import java.util.Optional;

/** One thing that happened to a sandbox. Immutable. */
public interface JournalEntry {
  /** What happened. Later releases may add kinds. */
  enum Kind {
    /** A cell ran. One whose JVM died under it has the status {@code LOST}. */
    EXECUTION,
    UPLOAD,
    DELETION,
    /** The application set a variable. */
    VARIABLE,
    /** A call was denied, was put to a person, or expired. */
    APPROVAL,
    /** The code asked for a host or a package: {@code allowed} or {@code refused: REASON}. */
    NETWORK,
    /**
     * The code called a Java tool, which {@code returned}, {@code failed} or was {@code refused}.
     */
    JAVA_TOOL,
    /** The sandbox was reset, expired or was lost, with its state. */
    END,
    /** Stands where entries were left out, because a bound was reached. */
    CUT
  }

  Kind kind();

  Instant at();

  /** Present for the kind {@code EXECUTION}. */
  Optional<Execution> execution();

  /**
   * The file's path, the variable's name, the host or package, the tool and its arguments, or the
   * code that a decision was about. Else empty.
   */
  String subject();

  /**
   * For an execution, {@code allowed} by the policy, {@code approved} by a person, or empty if the
   * application ran it. For an approval, {@code asked}, {@code expired} or {@code denied: REASON}.
   * For an end, the {@link EndCause}'s name. For a cut, a sentence that says why.
   */
  String detail();

  /** An upload's bytes or a variable's JSON, if it was at most 4 MiB and is still kept. */
  Optional<byte[]> content();
}
