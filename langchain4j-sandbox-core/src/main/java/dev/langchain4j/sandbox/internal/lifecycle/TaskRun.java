package dev.langchain4j.sandbox.internal.lifecycle;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.spi.TaskSink;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One task in flight. The environment fills it from its own thread; the caller's thread empties it,
 * so application code never runs on the former. It also keeps the JVM's own deadline.
 */
public final class TaskRun implements TaskSink {
  private static final int MAX_CHUNKS = 4;

  /** The slowest link that is waited for: 250 kB/s. */
  private static final long NANOS_PER_BYTE = 4000;

  private final Environment environment;
  private final Task task;
  private final OutputBuffer buffer;

  private final Deque<Chunk> chunks = new ArrayDeque<>();

  /** Completes with the environment's own report, even after the task was abandoned. */
  private final CompletableFuture<Outcome> settled = new CompletableFuture<>();

  private long deadline;
  private long uncountedBytes;
  private int restarts;
  private @Nullable Outcome outcome;
  private @Nullable String loss;
  private @Nullable Question question;
  private boolean submitted;
  private boolean over;
  private boolean stopping;
  private boolean callerInterrupted;
  private int delivered;

  /** A part of saved variables, or a request for one. */
  @SuppressWarnings("ArrayRecordComponent") // It is passed on once, and never compared.
  public record Chunk(boolean restart, byte[] bytes, Consumer<byte[]> reply) {}

  /** A call of {@code input()}. */
  public record Question(String prompt, Consumer<@Nullable String> reply) {}

  /**
   * How a task ended.
   *
   * @param loss why the environment can no longer be used, or null if it can
   */
  public record Result(Outcome outcome, List<Output> outputs, @Nullable String loss) {}

  public TaskRun(Environment environment, Task task, long outputBytes, AtomicLong budget) {
    this.environment = environment;
    this.task = task;
    this.buffer = new OutputBuffer(outputBytes, budget);
    this.uncountedBytes = outputBytes;
  }

  /** Runs the task and waits for its end. An interrupt of this thread stops it, and stays set. */
  public Result run(Consumer<Output> live, Consumer<Question> asker) {
    return run(live, asker, chunk -> abandon("it sent saved variables unasked"));
  }

  /** As {@link #run}, for a task that saves or restores variables. */
  public Result stream(Consumer<Chunk> exchange) {
    return run(output -> {}, asked -> asked.reply.accept(null), exchange);
  }

  private Result run(Consumer<Output> live, Consumer<Question> asker, Consumer<Chunk> exchange) {
    restartClock();
    try {
      submit();
    } catch (RuntimeException e) {
      abandon("the cell could not be sent");
    }
    boolean last = false;
    while (!last) {
      List<Output> fresh;
      Question asked;
      Chunk chunk;
      synchronized (this) {
        awaitNews();
        last = over;
        fresh = buffer.from(delivered);
        delivered += fresh.size();
        asked = question;
        question = null;
        chunk = chunks.poll();
      }
      fresh.forEach(live);
      if (chunk != null && !last) {
        exchange.accept(chunk);
      }
      if (asked != null && !last) {
        asker.accept(asked);
      }
    }
    synchronized (this) {
      if (callerInterrupted) {
        Thread.currentThread().interrupt();
      }
      return new Result(
          outcome != null ? outcome : Outcome.builder(Execution.Status.LOST).build(),
          buffer.drain(),
          loss);
    }
  }

  private synchronized void submit() {
    if (stopping) {
      finish(Outcome.builder(Execution.Status.INTERRUPTED).build());
    } else if (!over) {
      submitted = true;
      environment.submit(task, this);
    }
  }

  private synchronized void awaitNews() {
    while (!over
        && question == null
        && chunks.isEmpty()
        && buffer.from(delivered).isEmpty()
        && deadline - System.nanoTime() > 0) {
      try {
        NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      } catch (InterruptedException e) {
        callerInterrupted = true;
        stop();
      }
    }
    if (deadline - System.nanoTime() <= 0) {
      abandon("it stopped answering");
    }
  }

  /** Asks the task to stop. Returns false if it has ended. */
  public synchronized boolean stop() {
    if (!over && !stopping) {
      stopping = true;
      deadline = Math.min(deadline, System.nanoTime() + Task.GRACE.toNanos());
      environment.interrupt(task.id());
      notifyAll();
      return true;
    }
    return !over;
  }

  /** Stops the task, abandoned or not, and waits until its environment can take another. */
  public Optional<Outcome> stopAndSettle(Duration most) {
    synchronized (this) {
      if (!submitted) {
        stopping = true;
        return Optional.empty();
      }
      if (!stop() && !settled.isDone()) {
        environment.interrupt(task.id());
      }
    }
    CompletableFuture<Object> free =
        CompletableFuture.anyOf(settled, environment.ended().toCompletableFuture());
    Threads.awaitEnd(free.completeOnTimeout(false, most.toNanos(), NANOSECONDS), most);
    return Optional.ofNullable(settled.getNow(null));
  }

  @Override
  public synchronized void chunk(boolean restart, byte[] bytes, Consumer<byte[]> reply) {
    if (chunks.size() == MAX_CHUNKS) {
      abandon("it broke the protocol: it went past its window");
    } else if (!over) {
      chunks.add(new Chunk(restart, bytes, reply));
      notifyAll();
    }
  }

  /** The environment has ended, so no outcome will come. */
  public synchronized void abandon(String cause) {
    if (!over) {
      loss = cause;
      end();
    }
  }

  private void end() {
    over = true;
    buffer.seal();
    notifyAll();
  }

  @Override
  public synchronized void output(Output output) {
    if (!over) {
      buffer.add(output);
      allowForTransfer(output.text().length());
      notifyAll();
    }
  }

  /** On a slow link the result waits behind the output, which is no reason to end a sandbox. */
  private void allowForTransfer(long bytes) {
    long counted = Math.min(bytes, uncountedBytes);
    uncountedBytes -= counted;
    long shortfall = System.nanoTime() + Task.GRACE.toNanos() - deadline;
    deadline += Math.max(0, Math.min(shortfall, counted * NANOS_PER_BYTE));
  }

  @Override
  public synchronized void omitted(long bytes) {
    if (!over) {
      buffer.omit(bytes);
    }
  }

  @Override
  public synchronized void input(String prompt, Consumer<@Nullable String> reply) {
    question = new Question(prompt, reply);
    notifyAll();
  }

  @Override
  public synchronized void restartClock() {
    // Beyond the first start: once to wait in the environment's queue, and once to run.
    if (!stopping && restarts++ < 3) {
      deadline = System.nanoTime() + task.timeout().plus(Task.GRACE).toNanos();
    }
  }

  @Override
  public synchronized void finish(Outcome finished) {
    settled.complete(finished);
    if (!over) {
      outcome = finished;
      end();
    }
  }
}
