package dev.langchain4j.sandbox.journal;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException;
import java.util.List;
import java.util.Optional;

/**
 * What ran in one conversation or sandbox, in order. It is kept outside the sandbox, where the code
 * cannot alter it. Thread-safe. Each method reads the store afresh, and throws {@link
 * SandboxException} if that fails or if the journal is switched off.
 */
public interface Journal {
  /**
   * The entries, oldest first. Of a very long journal, the newest 32 MiB. An entry of the kind
   * {@code CUT} stands where others are left out.
   */
  List<JournalEntry> entries();

  /** The executions among {@link #entries()}. */
  default List<Execution> executions() {
    return entries().stream().flatMap(entry -> entry.execution().stream()).toList();
  }

  /** A past execution with its charts, by {@link Execution#id()}. */
  Optional<Execution> execution(String id);

  /** The entries as a Jupyter notebook: the text of an {@code .ipynb} file. */
  String toNotebook();

  /**
   * As {@link #toNotebook()}, with your text between the entries, in the order of time. The journal
   * itself holds no questions or answers.
   */
  default String toNotebook(List<MarkdownCell> text) {
    throw new SandboxException(
        SandboxException.Reason.UNSUPPORTED,
        "This journal cannot add text to a notebook. Use toNotebook()");
  }

  /**
   * Does it all again in a fresh sandbox, and compares the results. Cells that were denied or
   * interrupted are not run. The approval policy is not asked. It blocks until the last cell has
   * ended, and then closes that sandbox.
   */
  Replay replay();

  /**
   * As {@link #replay()}, in a sandbox of yours: one that has the uploads too large to record. That
   * sandbox stays open.
   */
  Replay replayIn(Sandbox sandbox);

  /**
   * Removes all that is recorded so far, also after the sandbox was closed. The sandbox and its
   * checkpoint stay, and what happens later is recorded.
   */
  default void delete() {
    throw new UnsupportedOperationException("This journal cannot be deleted");
  }
}
