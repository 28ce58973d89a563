package dev.langchain4j.sandbox.docker;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.spi.TaskSink;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** A Python cell for the trial container, which has no registry to run one. */
record TrialCell(String text, Duration timeout) implements Task {
  static final int OUTPUT_BYTES = 1 << 20;

  /** Returns what the code printed. */
  static String run(Environment trial, String code, Duration timeout) {
    Printed printed = new Printed();
    trial.submit(new TrialCell(code, timeout), printed);
    trial.ended().thenAccept(printed::fail);
    String cause;
    try {
      return printed.result.get(timeout.plus(GRACE).toNanos(), NANOSECONDS);
    } catch (InterruptedException e) {
      throw Messages.cancelled(e);
    } catch (TimeoutException e) {
      cause = "it did not answer in time";
    } catch (ExecutionException e) {
      cause = Engine.explain(e);
    }
    throw new SandboxException(
        Reason.START_FAILED,
        "The trial container could not read its own limits: %s. Check the image's Python and the spec's limits"
            .formatted(cause));
  }

  @Override
  public String id() {
    return "trial";
  }

  @Override
  public Kind kind() {
    return Kind.CELL;
  }

  @Override
  public Language language() {
    return Language.PYTHON;
  }

  @Override
  public String name() {
    return "";
  }

  @Override
  public boolean interactive() {
    return false;
  }

  private static final class Printed implements TaskSink {
    private final CompletableFuture<String> result = new CompletableFuture<>();
    private final StringBuilder stdout = new StringBuilder();

    @Override
    public synchronized void output(Output output) {
      if (output.kind() == Output.Kind.STDOUT) {
        stdout.append(StringUtils.left(output.text(), OUTPUT_BYTES - stdout.length()));
      }
    }

    @Override
    public void omitted(long bytes) {
      fail("it printed too much");
    }

    @Override
    public void input(String prompt, Consumer<@Nullable String> reply) {
      reply.accept(null);
    }

    @Override
    public void restartClock() {}

    @Override
    public synchronized void finish(Outcome outcome) {
      if (outcome.status() == Execution.Status.OK) {
        result.complete(stdout.toString());
      } else {
        fail(outcome.error().map(ExecutionError::toString).orElse(outcome.status().name()));
      }
    }

    void fail(String cause) {
      result.completeExceptionally(new IllegalStateException(cause));
    }
  }
}
