package dev.langchain4j.sandbox.internal.kernel;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.internal.Deadline;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.network.JavaToolHandler;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.spi.TaskSink;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Drives one task, and keeps the JVM's own deadline for it. The environment fills it from its own
 * thread, and the caller's thread empties it, so application code never runs on the former.
 *
 * <p>The monitor guards only these fields. The caller waits on a semaphore, which does not pin a
 * virtual thread, and the environment is called with no lock held.
 */
public final class TaskRun implements TaskSink {
  private static final int MAX_CHUNKS = 4;

  /** The slowest link that is waited for: 250 kB/s. */
  private static final long NANOS_PER_BYTE = 4000;

  private static final Outcome LOST = Outcome.builder(Execution.Status.LOST).build();

  private final TaskRecord order;
  private final Listener listener;
  private final @Nullable JavaToolHandler tools;
  private final Semaphore news = new Semaphore(0);
  private final CompletableFuture<Boolean> stopRequested = new CompletableFuture<>();
  private final CompletableFuture<Outcome> settled = new CompletableFuture<>();
  private final CompletableFuture<String> lost = new CompletableFuture<>();

  private final Deque<Runnable> chunks = new ArrayDeque<>();
  private OutputBuffer buffer = new OutputBuffer(0, new AtomicLong());
  private @Nullable Runnable question;
  private @Nullable Outcome outcome;
  private @Nullable String loss;
  private Deadline deadline;
  private long uncountedBytes;
  private int restarts;

  /** Hears a task, on the thread that runs it. */
  public interface Listener {
    /** The AI Service call that the task is for. */
    default Optional<UUID> invocationId() {
      return Optional.empty();
    }

    default void onStart() {}

    default void onOutput(Output output) {}

    default void onInput(String prompt, Consumer<@Nullable String> reply) {
      reply.accept(null);
    }

    /** See {@link TaskSink#chunk}. */
    default void onChunk(boolean restart, byte[] bytes, Consumer<byte[]> reply) {}

    default void onEnd() {}
  }

  /** For a task that nobody watches. */
  public TaskRun(TaskRecord order) {
    this(order, new Listener() {}, null);
  }

  public TaskRun(TaskRecord order, Listener listener, @Nullable JavaToolHandler tools) {
    this.order = order;
    this.listener = listener;
    this.tools = tools;
    deadline = Deadline.after(order.timeout().plus(Task.GRACE));
  }

  public TaskRecord order() {
    return order;
  }

  public Optional<UUID> invocationId() {
    return listener.invocationId();
  }

  @Nullable JavaToolHandler tools() {
    return tools;
  }

  /** Completes once the environment can take another task, even if this one was abandoned. */
  public CompletionStage<Outcome> settled() {
    return settled;
  }

  /** Completes if the task finds that its environment can no longer be used. */
  CompletionStage<String> lost() {
    return lost;
  }

  /** Runs the task and waits for its end. An interrupt of this thread stops it, and stays set. */
  TaskResult execute(Environment environment, OutputBuffer output) {
    try {
      listener.onStart();
      submit(environment, output);
      deliverUntilEnd();
    } finally {
      listener.onEnd();
    }
    synchronized (this) {
      return new TaskResult(requireNonNull(outcome), buffer.drain(), loss, List.of(), List.of());
    }
  }

  private void submit(Environment environment, OutputBuffer output) {
    boolean abandoned;
    synchronized (this) {
      buffer = output;
      uncountedBytes = output.limit();
      abandoned = outcome != null;
    }
    restartClock();
    if (abandoned || stopRequested.isDone()) {
      finish(Outcome.builder(Execution.Status.INTERRUPTED).build());
      return;
    }
    try {
      environment.submit(order, this);
    } catch (RuntimeException e) {
      lose(NoteKind.ENDED_UNSENT.with().text());
    }
    Threads.when(
        stopRequested,
        requested -> {
          if (!settled.isDone()) {
            environment.interrupt(order.id());
          }
        });
  }

  private void deliverUntilEnd() {
    boolean interrupted = false;
    boolean ended = false;
    int delivered = 0;
    while (!ended) {
      try {
        news.tryAcquire(nextWait(), NANOSECONDS);
      } catch (InterruptedException e) {
        interrupted = true;
        stop();
      }
      if (isOverdue()) {
        lose(NoteKind.ENDED_SILENT.with().text());
      }
      List<Output> outputs;
      List<Runnable> requests = new ArrayList<>();
      news.drainPermits();
      synchronized (this) {
        ended = outcome != null;
        outputs = buffer.from(delivered);
        Optional.ofNullable(chunks.poll()).ifPresent(requests::add);
        Optional.ofNullable(question).ifPresent(requests::add);
        question = null;
        if (!chunks.isEmpty()) {
          news.release();
        }
      }
      delivered += outputs.size();
      outputs.forEach(listener::onOutput);
      if (!ended) {
        requests.forEach(Runnable::run);
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized long nextWait() {
    return outcome != null ? 0 : deadline.step();
  }

  /** An ended task has no deadline, however long its listener takes. */
  private synchronized boolean isOverdue() {
    return outcome == null && deadline.hasPassed();
  }

  /** Asks the task to stop, from any thread. One that has not been submitted never is. */
  public void stop() {
    synchronized (this) {
      deadline =
          Deadline.after(Duration.ofNanos(Math.min(deadline.nanosLeft(), Task.GRACE.toNanos())));
      restarts = Integer.MAX_VALUE;
    }
    news.release();
    stopRequested.complete(true);
  }

  /** Lets the caller go with no outcome. The task may still be running: see {@link #settled}. */
  public void abandon(String cause) {
    end(LOST, cause);
  }

  /** The environment can no longer be used, so no outcome will come. */
  void lose(String cause) {
    lost.complete(cause);
    settled.complete(LOST);
    end(LOST, cause);
  }

  @Override
  public void finish(Outcome finished) {
    settled.complete(finished);
    end(finished, null);
  }

  private void end(Outcome ending, @Nullable String cause) {
    synchronized (this) {
      if (outcome != null) {
        return;
      }
      outcome = ending;
      loss = cause;
      buffer.seal();
    }
    news.release();
  }

  @Override
  public void output(Output output) {
    synchronized (this) {
      if (outcome != null) {
        return;
      }
      buffer.add(output);
      // On a slow link the result waits behind the output, which is no reason to end a sandbox.
      long counted = Math.min(output.text().length(), uncountedBytes);
      uncountedBytes -= counted;
      long shortfall = Task.GRACE.toNanos() - deadline.nanosLeft();
      deadline.extend(Math.max(0, Math.min(shortfall, counted * NANOS_PER_BYTE)));
    }
    news.release(); // Under the monitor, the caller would wake only to wait for it.
  }

  @Override
  public synchronized void omitted(long bytes) {
    if (outcome == null) {
      buffer.omit(bytes);
    }
  }

  @Override
  public synchronized void input(String prompt, Consumer<@Nullable String> reply) {
    question = () -> listener.onInput(prompt, reply);
    news.release();
  }

  @Override
  public void chunk(boolean restart, byte[] bytes, Consumer<byte[]> reply) {
    boolean expected =
        order.kind() == Task.Kind.SAVE_VARIABLES || order.kind() == Task.Kind.RESTORE_VARIABLES;
    synchronized (this) {
      if (expected && chunks.size() < MAX_CHUNKS) {
        chunks.add(() -> listener.onChunk(restart, bytes, reply));
        news.release();
        return;
      }
    }
    lose(NoteKind.ENDED_BAD_CHUNK.with().text());
  }

  @Override
  public synchronized void restartClock() {
    // Beyond the first start: once to wait in the environment's queue, and once to run.
    if (restarts < 3) {
      restarts++;
      deadline = Deadline.after(order.timeout().plus(Task.GRACE));
    }
  }
}
