package dev.langchain4j.sandbox;

import java.time.Duration;

/**
 * Hears what sandboxes do. Calls come from many threads at once and should return quickly. What a
 * listener throws is logged and changes nothing.
 */
public interface SandboxListener {
  /** A registry was built with this listener. Called once, before any other of its events. */
  default void onRegistryBuilt(RegistryStats stats) {}

  /**
   * A sandbox was started, or taken from the warm pool, after this long a wait. Called on the
   * thread that needed it, before its set-up runs.
   */
  default void onStart(SandboxInfo sandbox, Duration wait) {}

  /**
   * A sandbox could not be started, as for lack of capacity. The caller gets the same exception.
   */
  default void onStartFailure(SandboxException failure) {}

  /**
   * As {@link #onStartFailure(SandboxException)}, which it calls by default, and says whose start
   * it was. A sandbox whose set-up failed also has an {@link #onStart} and an {@link #onEnd}.
   */
  default void onStartFailure(StartInfo start, SandboxException failure) {
    onStartFailure(failure);
  }

  /**
   * A sandbox ended. Each start has exactly one end. Called on a thread of the library's, as a rule
   * after the sandbox is gone.
   */
  default void onEnd(SandboxInfo sandbox, EndCause cause) {}

  /**
   * A sandbox's background work has used up its {@link SandboxSpec#idleCpuTime()}. Each action is
   * told at most once between two cells. Called on a thread of the library's.
   */
  default void onIdleCpuExceeded(SandboxInfo sandbox, IdleCpuAction action) {}

  /** A cell's turn has come. Called on the thread that runs it. */
  default void onCell(CellInfo cell) {}

  /**
   * A running cell wrote something. Called in order, on the thread that runs the cell. The cell
   * holds its turn meanwhile, so running another in the same sandbox from here throws {@code BUSY}.
   */
  default void onOutput(CellInfo cell, Output output) {}

  /** A cell ended, in whatever way. Called on the thread that ran it. */
  default void onExecution(Execution execution) {}
}
