package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.kernel.TaskRecord;
import dev.langchain4j.sandbox.internal.kernel.TaskRun;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.spi.Outcome;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A task that streams pickled variables out of a kernel or into it. */
final class VariableTransfer implements TaskRun.Listener {
  private static final Duration PROBE_INTERVAL = Duration.ofSeconds(1);
  private static final String PROBE = WorkspacePaths.PRIVATE_FOLDER + "/probe";

  private final TaskRun task;
  private final Exchange exchange;
  private @Nullable IOException failure;

  /** Answers one chunk of the kernel's. */
  interface Exchange {
    byte[] answer(boolean restart, byte[] bytes) throws IOException;
  }

  VariableTransfer(TaskRecord order, Exchange exchange) {
    this.exchange = exchange;
    task = new TaskRun(order, this, null);
  }

  TaskRun task() {
    return task;
  }

  @Override
  public void onChunk(boolean restart, byte[] bytes, Consumer<byte[]> reply) {
    try {
      if (failure == null) {
        reply.accept(exchange.answer(restart, bytes));
      }
    } catch (IOException e) {
      failure = e;
      task.stop();
    }
  }

  /** Runs the task. If answering a chunk fails, it stops the task and throws that. */
  Outcome runOn(Kernel kernel) throws IOException {
    Outcome outcome = kernel.run(task).orThrowIfLost().outcome();
    if (failure != null && outcome.lostKernels().isEmpty()) {
      throw failure;
    }
    return outcome;
  }

  /**
   * As {@link #runOn}, but it does not wait out the task's timeout for a frozen sandbox. A healthy
   * one answers file requests however busy Python is, and one that does not is ended by its
   * runtime.
   */
  Outcome runWatchedOn(Kernel kernel, Executor background) throws IOException {
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    background.execute(
        () -> {
          for (Threads.await(done, PROBE_INTERVAL);
              !done.isDone();
              Threads.await(done, PROBE_INTERVAL)) {
            try {
              kernel.workspace().list(PROBE);
            } catch (SandboxException ignored) {
              // Either there is no such file, or the task hears of the loss itself.
            }
          }
        });
    try {
      return runOn(kernel);
    } finally {
      done.complete(true);
    }
  }

  static Object whyFailed(Outcome outcome) {
    return switch (outcome.status()) {
      case OUT_OF_MEMORY -> NoteKind.VARIABLES_TOO_LARGE.with();
      case TIMED_OUT -> NoteKind.VARIABLES_TOO_SLOW.with();
      default -> outcome.error().isPresent() ? outcome.error().get() : NoteKind.PYTHON_ENDED.with();
    };
  }
}
