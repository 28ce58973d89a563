package dev.langchain4j.sandbox;

import dev.langchain4j.sandbox.journal.Journal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A Python kernel, a shell and a JavaScript runtime on one workspace. Thread-safe: cells run one at
 * a time, in the order they arrive.
 *
 * <p>This is only a handle. What is behind it starts on first use. A handle from {@link
 * SandboxRegistry#get} stays valid when that ends: the next call starts another, and its execution
 * says so. One from {@link SandboxRegistry#open()} throws {@code LOST} from then on instead, until
 * {@link #reset()}.
 *
 * <p>Every method throws {@link SandboxException} if the machinery fails.
 */
public interface Sandbox extends AutoCloseable {
  /** Runs Python, as {@link #run(Cell)} does. */
  default Execution run(String code) {
    return run(Cell.python(code));
  }

  /**
   * Runs a cell and waits for its end. A cell is never run twice. Code that fails or meets a limit
   * gives an execution, not an exception. Interrupting the calling thread stops the cell, and the
   * interrupt flag stays set.
   *
   * @throws SandboxException {@code TOO_LARGE} or {@code UNSUPPORTED} for the code's size or
   *     language; {@code BUSY} if its turn does not come; {@code NO_CAPACITY} or another cause of a
   *     failed start; {@code CANCELLED} if interrupted while it waits; {@code CLOSED}; and, on a
   *     sandbox from {@link SandboxRegistry#open()}, {@code LOST}
   */
  Execution run(Cell cell);

  /**
   * Stops the running cell, from any thread. Variables are kept if the code yields within two
   * seconds. Cells that wait behind it still run.
   *
   * @return whether there was a cell to stop
   */
  boolean interrupt();

  /** Its workspace, which is the cells' working directory. It stays valid as this handle does. */
  SandboxFiles files();

  /**
   * The lasting copies of files and charts that its conversation has handed over, and the way to
   * make an answer's links point to them.
   *
   * @throws SandboxException {@code UNSUPPORTED} in a spec's set-up
   */
  default Artifacts artifacts() {
    throw new SandboxException(
        SandboxException.Reason.UNSUPPORTED,
        "This sandbox keeps no artifacts. Use one from a SandboxRegistry");
  }

  /**
   * Binds a Python variable to a value that Jackson can write: maps, lists, records and so on. It
   * takes its turn among the cells.
   *
   * @throws IllegalArgumentException if Jackson cannot write the value
   * @throws SandboxException {@code TOO_LARGE} if its JSON is over {@link
   *     SandboxSpec#outputBytes()}
   */
  void setVariable(String name, @Nullable Object value);

  /** As {@link #setVariable}, with the value as a JSON document. */
  void setVariableJson(String name, String json);

  /**
   * A Python variable as Jackson reads its JSON. Null for {@code None}. It takes its turn among the
   * cells.
   *
   * @throws SandboxException {@code NOT_FOUND} if there is none, or {@code CELL_FAILED} if it
   *     cannot be moved as JSON or read as this type
   */
  <T> @Nullable T getVariable(String name, Class<T> type);

  /** As {@link #getVariable}, but returns the JSON. */
  String getVariableJson(String name);

  /**
   * The Python variables that cells have defined, at most 1,000. It takes its turn among the cells.
   * It starts a sandbox only if a set-up, a checkpoint or another instance could have defined some.
   */
  List<Variable> variables();

  /** The record of what ran here, kept outside the sandbox. Reading it starts none. */
  Journal journal();

  /**
   * Drops all variables, processes and files, and any checkpoint, after the cells that came before.
   * The journal stays, and the set-up runs again at the next start.
   */
  void reset();

  /**
   * Ends a sandbox from {@link SandboxRegistry#open()}, and its running cell. On any other it does
   * nothing. Idempotent, and never throws.
   */
  @Override
  void close();
}
