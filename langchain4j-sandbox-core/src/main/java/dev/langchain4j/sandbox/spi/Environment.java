package dev.langchain4j.sandbox.spi;

import dev.langchain4j.sandbox.ApplicationCode;
import dev.langchain4j.sandbox.IdleCpuAction;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.Usage;
import dev.langchain4j.sandbox.spi.supervisor.Supervisor;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;

/**
 * One isolated place that runs cells and holds files. A runtime that can start a process and reach
 * its standard streams gets one from {@link Supervisor}. Implementations are thread-safe.
 */
public interface Environment {
  /**
   * Names this environment and no later one, so that a loss is noticed. Applications see it as
   * {@link dev.langchain4j.sandbox.SandboxInfo#id()}.
   */
  String incarnation();

  /** Whether it was there before this acquisition, in which case its set-up has run. */
  default boolean attached() {
    return false;
  }

  /**
   * Starts a task and returns without blocking. The caller submits one at a time, and destroys the
   * environment if the task outlasts its timeout by {@link Task#GRACE}.
   */
  void submit(Task task, TaskSink sink);

  /** Asks a task to stop, without blocking. One that has ended is no error. */
  void interrupt(String taskId);

  /**
   * Stops the running task if another instance submitted it, and waits within a bound to hear so.
   *
   * @return whether there was one
   */
  default boolean interruptOthers() {
    return false;
  }

  /** Says that its set-up has run, so that other instances may now use it. Does not block. */
  default void ready() {}

  /**
   * Lets the code connect to these services, which are among the runtime's {@link
   * Capabilities#services()}. It may be called again with more. Neither it nor the taker blocks.
   */
  default void offer(Set<Service> services, Consumer<Connection> taker) {
    throw new SandboxException(
        SandboxException.Reason.UNSUPPORTED,
        "This runtime cannot offer " + services + " to the code");
  }

  Workspace workspace();

  /**
   * Puts the packages and skills that it lacks in the runtime's {@link
   * Capabilities#applicationFolder()}, read-only, and makes the packages importable. Those that it
   * has stay as they are, since running code may have loaded them.
   */
  default void install(ApplicationCode code) {
    throw new SandboxException(
        SandboxException.Reason.UNSUPPORTED, "This runtime cannot install packages and skills");
  }

  /**
   * Gives an environment from the warm pool its owner, metadata and a fresh lease. If it throws,
   * the caller destroys the environment and acquires another.
   */
  default void bind(EnvironmentRequest request) {}

  /**
   * Its last known totals since it was acquired or bound, without blocking. They are final once
   * {@link #destroy} or {@link #detach} has returned.
   */
  default Usage usage() {
    return Usage.unknown();
  }

  /**
   * Sets who hears that background work has passed the spec's {@code idleCpuTime}. Neither this nor
   * the listener blocks. The next cell's {@link Outcome#idleCpuAction()} says the same.
   */
  default void onIdleCpuExceeded(Consumer<IdleCpuAction> listener) {}

  /** Completes, with the cause as a phrase, once it has died, been destroyed or been detached. */
  CompletionStage<String> ended();

  /** Lets go of it. On an attachable runtime it lives on for others. */
  default void detach() {
    destroy();
  }

  /** Ends it and all its processes, and waits until it is gone. Idempotent. */
  void destroy();
}
