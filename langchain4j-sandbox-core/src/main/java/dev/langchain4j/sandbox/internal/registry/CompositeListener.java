package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.CellInfo;
import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.IdleCpuAction;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.RegistryStats;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.StartInfo;
import dev.langchain4j.sandbox.internal.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Passes each event to several listeners, and lets none of them break anything. */
record CompositeListener(List<SandboxListener> listeners) implements SandboxListener {
  SandboxListener and(Optional<SandboxListener> other) {
    return other.isEmpty() ? this : new CompositeListener(List.of(this, other.get()));
  }

  private void each(Consumer<SandboxListener> event) {
    for (SandboxListener listener : listeners) {
      Threads.guarded("A sandbox listener", () -> event.accept(listener));
    }
  }

  @Override
  public void onRegistryBuilt(RegistryStats stats) {
    each(listener -> listener.onRegistryBuilt(stats));
  }

  @Override
  public void onStart(SandboxInfo sandbox, Duration wait) {
    each(listener -> listener.onStart(sandbox, wait));
  }

  @Override
  public void onStartFailure(StartInfo start, SandboxException failure) {
    each(listener -> listener.onStartFailure(start, failure));
  }

  @Override
  public void onEnd(SandboxInfo sandbox, EndCause cause) {
    each(listener -> listener.onEnd(sandbox, cause));
  }

  @Override
  public void onIdleCpuExceeded(SandboxInfo sandbox, IdleCpuAction action) {
    each(listener -> listener.onIdleCpuExceeded(sandbox, action));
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
