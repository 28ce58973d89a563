package dev.langchain4j.sandbox.internal.kernel;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.telemetry.Attribution;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.spi.Workspace;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/**
 * One live environment, which runs tasks and moves files. Thread-safe, but it runs one task at a
 * time: its callers take turns.
 */
public interface Kernel {
  /**
   * What stays the same for a kernel's life.
   *
   * @param id the runtime's id for the environment
   * @param digest its key's, or a random one where the key has none
   * @param attached whether it was there before, and so is set up already
   */
  record Info(
      String id,
      String digest,
      Optional<ChatMemoryId> conversation,
      SandboxSpec spec,
      boolean attached) {
    public Attribution attribution(Optional<UUID> invocation) {
      return new Attribution(Optional.of(id), spec.metadata(), invocation);
    }
  }

  Info info();

  /** Lets one call use it. Empty if it is ending, or is {@linkplain #outdated out of date}. */
  default Optional<Admission> admit(Access access) {
    return Optional.of(Admission.FREE);
  }

  /** Completes if it finds, between calls, that it no longer has its conversation's state. */
  default CompletionStage<?> outdated() {
    return new CompletableFuture<>();
  }

  /** Runs a task on the calling thread's behalf, and waits for its end. */
  TaskResult run(TaskRun task);

  Workspace workspace();

  /** Stops the running task if another instance submitted it. Returns whether there was one. */
  boolean interruptOthers();

  /** Completes, with the cause as a phrase, once it can no longer be used. */
  CompletionStage<String> ended();

  /** What the model must know if this kernel ends for that cause. */
  Note lossNote(EndCause cause, String phrase);

  /** Says that a cell comes next, so that all that it must be told is known before it runs. */
  default void beforeCell(Language language) {}

  /** Says that a cell's execution has been made, while its caller still has the turn. */
  default void afterCell() {}

  /** Makes its state outlast it, during the caller's turn. Returns false if it could not. */
  default boolean flush() {
    return false;
  }

  /** Makes it refuse all calls. The bare kernel in it is closed by someone else. */
  default void discard() {}

  /** Ends it, and waits until it is gone. */
  void close(EndCause cause);
}
