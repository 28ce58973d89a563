package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.lifecycle.TaskOrder;
import dev.langchain4j.sandbox.internal.lifecycle.TaskRun;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/**
 * The sandbox that checkpoints are taken of, and what that needs.
 *
 * @param timeout how long one save or restore may take
 * @param tell takes a note for the next execution
 */
record Subject(
    Environment environment,
    SandboxSpec spec,
    Shelf shelf,
    Executor background,
    Duration timeout,
    Consumer<String> tell) {
  /** Answers one chunk of the kernel's. */
  interface Exchange {
    byte[] answer(boolean restart, byte[] bytes) throws IOException;
  }

  TaskRun task(Task.Kind kind, String name, String text) {
    return new TaskRun(
        environment, TaskOrder.python(kind, name, text, timeout), 4096, new AtomicLong());
  }

  /** Runs a task that streams chunks. If answering one fails, it stops the task and throws that. */
  Outcome run(TaskRun run, Exchange exchange) throws IOException {
    AtomicReference<IOException> failure = new AtomicReference<>();
    TaskRun.Result result =
        run.stream(
            chunk -> {
              try {
                if (failure.get() == null) {
                  chunk.reply().accept(exchange.answer(chunk.restart(), chunk.bytes()));
                }
              } catch (IOException e) {
                failure.set(e);
                run.stop();
              }
            });
    if (result.loss() != null) {
      environment.destroy();
      throw Failures.lost(result.loss());
    }
    if (failure.get() != null && result.outcome().lostKernels().isEmpty()) {
      throw failure.get();
    }
    return result.outcome();
  }

  static String whyNot(Outcome outcome) {
    return switch (outcome.status()) {
      case OUT_OF_MEMORY -> "they do not fit in memory";
      case TIMED_OUT -> "it took too long, or an object hung";
      default ->
          outcome
              .error()
              .map(error -> Text.line(error.toString(), 200))
              .orElse("the Python process ended");
    };
  }
}
