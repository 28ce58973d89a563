package dev.langchain4j.sandbox.internal.kernel;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.CellInfo;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.FileChange;
import dev.langchain4j.sandbox.InputHandler;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.network.JavaToolHandler;
import dev.langchain4j.sandbox.internal.text.Hints;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes the task for one cell, passes on its events, and makes an {@link Execution} of its end. */
public final class CellRun implements TaskRun.Listener {
  private final Settings settings;
  private final SandboxSpec spec;
  private final CellInfo cell;
  private final SandboxListener listener;
  private final @Nullable InputHandler input;
  private final TaskRecord order;
  private final AtomicBoolean asking = new AtomicBoolean();
  private @Nullable FutureTask<Void> answering;
  private Instant startedAt = Instant.EPOCH;
  private long startNanos;
  private Duration duration = Duration.ZERO;

  private record CellRecord(
      String id,
      Language language,
      String code,
      Optional<ChatMemoryId> conversation,
      Optional<UUID> invocationId,
      Optional<String> sandboxId,
      Map<String, String> metadata)
      implements CellInfo {
    /** Leaves the code out, so that it reaches no log by accident. */
    @Override
    public String toString() {
      return "Cell[" + id + ", " + language + "]";
    }
  }

  /** What is the same for all of a registry's cells. */
  public record Settings(
      Capabilities capabilities,
      InstantSource clock,
      Executor background,
      @Nullable InputHandler inputHandler) {}

  public CellRun(
      Settings settings,
      Kernel.Info kernel,
      Cell submitted,
      @Nullable UUID invocation,
      SandboxListener listener) {
    Cell bare = MarkdownFence.strip(submitted);
    this.settings = settings;
    this.listener = listener;
    spec = kernel.spec();
    input = submitted.inputHandler().orElse(settings.inputHandler());
    order =
        new TaskRecord(
            UUID.randomUUID().toString(),
            Task.Kind.CELL,
            bare.language(),
            "",
            bare.code(),
            submitted.timeout().orElse(spec.timeout()),
            input != null);
    cell =
        new CellRecord(
            order.id(),
            bare.language(),
            submitted.code(),
            kernel.conversation(),
            Optional.ofNullable(invocation),
            Optional.of(kernel.id()),
            spec.metadata());
  }

  public CellInfo info() {
    return cell;
  }

  public TaskRun task(@Nullable JavaToolHandler tools) {
    return new TaskRun(order, this, tools);
  }

  @Override
  public Optional<UUID> invocationId() {
    return cell.invocationId();
  }

  @Override
  public void onStart() {
    listener.onCell(cell);
    startedAt = settings.clock().instant();
    startNanos = System.nanoTime();
  }

  @Override
  public void onOutput(Output output) {
    listener.onOutput(cell, output);
  }

  /** One question at a time, so that code which only asks cannot use up the JVM's threads. */
  @Override
  public void onInput(String prompt, Consumer<@Nullable String> reply) {
    InputHandler handler = input;
    if (handler == null || asking.getAndSet(true)) {
      reply.accept(null);
      return;
    }
    answering =
        new FutureTask<>(
            () -> {
              String line = null;
              try {
                line = handler.answer(cell, prompt);
              } finally {
                asking.set(false);
                reply.accept(line == null || line.length() > spec.codeBytes() ? null : line);
              }
              return null;
            });
    settings.background().execute(answering);
  }

  @Override
  public void onEnd() {
    duration = Duration.ofNanos(System.nanoTime() - startNanos);
    if (answering != null) {
      answering.cancel(true);
    }
  }

  /**
   * The cell's execution.
   *
   * @param losses the state that was lost or restored since the cell before
   * @param first whether no cell ran in this kernel before
   * @param others further notes, which come last
   */
  public Execution finish(
      TaskResult result,
      List<Note> losses,
      boolean first,
      List<Note> others,
      List<FileChange> changedFiles) {
    Outcome outcome = result.outcome();
    List<Output> outputs = new ArrayList<>(result.outputs());
    if (outcome.error().isPresent()) {
      outputs.add(Output.of(Output.Kind.ERROR, outcome.error().get().traceback()));
      onOutput(outputs.get(outputs.size() - 1));
    }
    List<String> notes = new ArrayList<>(Note.texts(limitsMet(outcome)));
    idleCpuNote(outcome).ifPresent(note -> notes.add(note.text()));
    notes.addAll(Note.texts(losses));
    notes.addAll(result.refusals());
    notes.addAll(
        Hints.of(
            outcome,
            outputs,
            order.language(),
            first && losses.isEmpty(),
            spec,
            settings.capabilities()));
    if (outcome.unlistedChanges() > 0) {
      notes.add(NoteKind.CHANGES_UNLISTED.with(outcome.unlistedChanges()).text());
    }
    notes.addAll(Note.texts(others));
    return new ExecutionRecord(
        cell.id(),
        cell.language(),
        cell.code(),
        cell.conversation(),
        cell.invocationId(),
        cell.sandboxId(),
        cell.metadata(),
        outcome.status(),
        outcome.executedCode().orElse(order.text()),
        List.copyOf(outputs),
        outcome.error(),
        outcome.exitCode(),
        changedFiles,
        List.copyOf(notes),
        !losses.isEmpty(),
        startedAt,
        duration,
        outcome.usage());
  }

  /** Says what was done to background work before this cell, if anything. */
  public Optional<Note> idleCpuNote(Outcome outcome) {
    return outcome
        .idleCpuAction()
        .map(
            action ->
                switch (action) {
                  case PAUSED -> NoteKind.IDLE_CPU_PAUSED.with(spec.idleCpuTime());
                  case KILLED -> NoteKind.IDLE_CPU_KILLED.with(spec.idleCpuTime());
                });
  }

  private List<Note> limitsMet(Outcome outcome) {
    List<Note> notes = new ArrayList<>();
    Note kept =
        outcome.lostKernels().containsKey(order.process()) ? Note.NONE : NoteKind.STATE_KEPT.with();
    switch (outcome.status()) {
      case TIMED_OUT -> notes.add(NoteKind.TIMED_OUT.with(order.timeout(), kept));
      case INTERRUPTED -> notes.add(NoteKind.INTERRUPTED.with(kept));
      case OUT_OF_MEMORY -> notes.add(NoteKind.OUT_OF_MEMORY.with(spec.memoryBytes(), kept));
      case LOST -> notes.add(NoteKind.CELL_LOST.with());
      default -> {}
    }
    if (outcome.killedProcesses() > 0) {
      notes.add(NoteKind.PROCESSES_KILLED.with(spec.processes(), outcome.killedProcesses()));
    }
    return notes;
  }
}
