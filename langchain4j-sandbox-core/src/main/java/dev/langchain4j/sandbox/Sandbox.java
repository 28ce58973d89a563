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
  /** Runs Python. */
  default Execution run(String code) {
    return run(Cell.python(code));
  }

  /**
   * Runs a cell and waits for its end. A cell is never run twice. Interrupting the calling thread
   * stops it.
   */
  Execution run(Cell cell);

  /**
   * Stops the running cell, from any thread. Variables are kept if the code yields within two
   * seconds. Cells that wait behind it still run.
   *
   * @return whether there was a cell to stop
   */
  boolean interrupt();

  SandboxFiles files();

  /** Binds a Python variable to a value that Jackson can write: maps, lists, records and so on. */
  void setVariable(String name, @Nullable Object value);

  /** Binds a Python variable to a JSON document's value. */
  void setVariableJson(String name, String json);

  /** A Python variable as Jackson reads its JSON. Null for {@code None}. */
  <T> @Nullable T getVariable(String name, Class<T> type);

  /** A Python variable as JSON. */
  String getVariableJson(String name);

  /** The Python variables that cells have defined, at most 1,000. Starts no sandbox. */
  List<Variable> variables();

  /** The record of what ran here, kept outside the sandbox. Reading it starts none. */
  Journal journal();

  /** Drops all variables, processes and files, after the cells that came before. */
  void reset();

  /**
   * Ends a sandbox from {@link SandboxRegistry#open()}, and its running cell. On any other it does
   * nothing. Idempotent, and never throws.
   */
  @Override
  void close();
}
