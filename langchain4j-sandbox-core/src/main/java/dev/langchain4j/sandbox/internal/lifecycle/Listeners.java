package dev.langchain4j.sandbox.internal.lifecycle;

import dev.langchain4j.sandbox.CellInfo;
import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxListener;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes each event to several listeners, and lets none of them break anything. */
public final class Listeners implements SandboxListener {
  private static final Logger log = LoggerFactory.getLogger(Listeners.class);

  private final List<SandboxListener> listeners;

  public Listeners(List<SandboxListener> listeners) {
    this.listeners = List.copyOf(listeners);
  }

  /**
   * Runs application code. What it throws may quote code or ids, so that is logged only at debug.
   */
  public static void guarded(String what, Runnable call) {
    try {
      call.run();
    } catch (Throwable e) {
      log.warn("{} threw {}; the debug log has its stack trace", what, e.getClass().getName());
      log.debug("{} threw", what, e);
    }
  }

  private void each(Consumer<SandboxListener> event) {
    for (SandboxListener listener : listeners) {
      guarded("A sandbox listener", () -> event.accept(listener));
    }
  }

  @Override
  public void onStart(SandboxInfo sandbox, Duration wait) {
    each(listener -> listener.onStart(sandbox, wait));
  }

  @Override
  public void onStartFailure(SandboxException failure) {
    each(listener -> listener.onStartFailure(failure));
  }

  @Override
  public void onEnd(SandboxInfo sandbox, EndCause cause) {
    each(listener -> listener.onEnd(sandbox, cause));
  }

  @Override
  public void onCell(CellInfo cell) {
    each(listener -> listener.onCell(cell));
  }

  @Override
  public void onOutput(CellInfo cell, Output output) {
    each(listener -> listener.onOutput(cell, output));
  }

  @Override
  public void onExecution(Execution execution) {
    each(listener -> listener.onExecution(execution));
  }
}
