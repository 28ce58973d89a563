package dev.langchain4j.sandbox.internal.lifecycle;

import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.Workspace;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Lets state outlive a sandbox. The lifecycle tells it what happens, and knows nothing of how. */
public interface Keeper {
  /** For a registry with no store. */
  Keeper NONE = new Keeper() {};

  /** How long a sandbox must be quiet before it is saved. */
  default Duration delay() {
    return Duration.ZERO;
  }

  /** How much longer saving can make a sandbox's end. */
  default Duration timeout() {
    return Duration.ZERO;
  }

  /** Begins to look after a sandbox, if it is one that is kept. Notes for it go to {@code tell}. */
  default Optional<Keeping> keep(
      SandboxHandle sandbox, Environment environment, SandboxSpec spec, Consumer<String> tell) {
    return Optional.empty();
  }

  /** The saved files, read-only. */
  default Optional<Workspace> stored(SandboxKey key) {
    return Optional.empty();
  }

  /** Drops the saved state for good. */
  default void erase(SandboxKey key) {}

  /** The care of one live sandbox. */
  interface Keeping {
    /** Fills a fresh sandbox. What cannot be restored is told, not thrown. */
    void restore(boolean followsLoss);

    /** Frees the kernels for a task, and refills a Python process that was lost. */
    void beforeTask(Language language);

    void changed(@Nullable String cell, boolean python, boolean kernelLost);

    /** The Python process died under the task that has just ended. */
    void afterKernelLoss();

    boolean hasVariables();

    /** Starts a save if one is due. It does no I/O, so it may be called under a lock. */
    void saveInBackground(Instant now);

    /** Saves what is unsaved, while no task runs. Returns whether all is saved. */
    boolean saveNow(boolean kernelIsFree);
  }
}
