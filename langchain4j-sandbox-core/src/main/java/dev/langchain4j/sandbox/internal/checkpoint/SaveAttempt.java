package dev.langchain4j.sandbox.internal.checkpoint;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.kernel.TaskRecord;
import dev.langchain4j.sandbox.internal.kernel.TaskRun;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** One attempt to take a checkpoint. Another thread may abort it. */
final class SaveAttempt {
  private static final int MAX_INDEX_CHARACTERS = 1 << 20;

  private final Kernel kernel;
  private final CheckpointRepository repository;
  private final Checkpoints.Settings settings;
  private final boolean background;
  private final SaveBudget budget;
  private final CompletableFuture<Boolean> aborted = new CompletableFuture<>();
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
  private long variablesStart;

  /** Thrown where the attempt notices that it was aborted. */
  static final class Aborted extends IOException {
    private static final long serialVersionUID = 1;
  }

  /**
   * A checkpoint that landed.
   *
   * @param failure present if it lacks the newest variables
   * @param warning present if it lacks files that the model has not been told of
   */
  record Saved(Baseline baseline, Optional<Note> failure, Optional<Note> warning) {}

  /** One in the {@code background} also gives way to another instance's cell. */
  SaveAttempt(
      Kernel kernel,
      CheckpointRepository repository,
      Checkpoints.Settings settings,
      boolean background) {
    this.kernel = kernel;
    this.repository = repository;
    this.settings = settings;
    this.background = background;
    budget = new SaveBudget(kernel.info().spec(), settings.timeout(), aborted);
  }

  /** Its owner completes this once it has dealt with the result. */
  CompletableFuture<Boolean> ended() {
    return ended;
  }

  /** Stops its task, and keeps it from starting one. The store may still be busy with a chunk. */
  void abort() {
    aborted.complete(true);
  }

  /**
   * Writes the next generation. Empty if someone else took it first.
   *
   * @param lastCell the id of the last cell that ran, or empty
   * @param variables whether to save the variables afresh, or else keep the baseline's
   * @param onTask hears of the task that reads the variables, before it is submitted
   */
  Optional<Saved> save(Baseline base, String lastCell, boolean variables, Consumer<TaskRun> onTask)
      throws IOException {
    long generation = base.generation() + 1;
    Manifest before = base.manifest();
    Instant began = settings.clock().instant();
    ChunkWriter writer = new ChunkWriter(repository, generation, settings.background());
    Manifest manifest;
    Optional<Outcome> outcome;
    try {
      outcome = variables ? Optional.of(writeVariables(before, writer, onTask)) : Optional.empty();
      ChunkWriter.Extent pickles =
          new ChunkWriter.Extent(variablesStart, writer.position() - variablesStart);
      budget.check(writer.position());
      FileSaver files = new FileSaver(kernel, before, writer, budget);
      files.write();
      budget.check(writer.position());
      writer.finish();
      Optional<String> index =
          outcome.filter(SaveAttempt::isWhole).map(done -> done.json().orElse(""));
      boolean includesCell = !lastCell.isEmpty() && (!variables || index.isPresent());
      manifest =
          files
              .manifest()
              .taken(began, kernel.info().id(), includesCell ? lastCell : before.lastCell());
      if (index.isPresent()) {
        manifest =
            manifest.withVariables(
                index.get(), writer.segments(pickles), carried(before, index.get()));
      }
    } catch (IOException | RuntimeException e) {
      writer.discard();
      throw e;
    }
    // If this throws, the manifest may have landed all the same, so its chunks must stay.
    if (!repository.commit(generation, manifest)) {
      writer.discard();
      return Optional.empty();
    }
    List<String> unsaved = manifest.unsaved();
    return Optional.of(
        new Saved(
            new Baseline(generation, generation, manifest),
            outcome
                .filter(done -> !isWhole(done))
                .map(done -> NoteKind.VARIABLES_NOT_SAVED.with(VariableTransfer.whyFailed(done))),
            before.unsaved().containsAll(unsaved)
                ? Optional.empty()
                : Optional.of(NoteKind.FILES_NOT_SAVED.with(unsaved))));
  }

  /** The stored variables that the new index does not replace, since the process never had them. */
  private static List<StoredVariables> carried(Manifest before, String newIndex) {
    JsonNode index = Json.parseOrMissing(newIndex);
    Set<String> saved = Set.copyOf(Json.strings(index.path("names"), Integer.MAX_VALUE));
    Set<String> unloaded = Set.copyOf(Json.strings(index.path("unloaded"), Integer.MAX_VALUE));
    boolean says = index.path("unloaded").isArray();
    return (says ? before.streams() : before.carried())
        .stream()
            .map(
                stream ->
                    stream.only(
                        name -> !saved.contains(name) && (!says || unloaded.contains(name))))
            .filter(stream -> !stream.names().isEmpty())
            .toList();
  }

  /** A process that died while idle is replaced by an empty one, which saves without a fault. */
  private static boolean isWhole(Outcome outcome) {
    return outcome.status() == Execution.Status.OK
        && !outcome.lostKernels().containsKey(Language.PYTHON)
        && outcome.json().orElse("").length() <= MAX_INDEX_CHARACTERS;
  }

  private Outcome writeVariables(Manifest before, ChunkWriter writer, Consumer<TaskRun> onTask)
      throws IOException {
    VariableTransfer transfer =
        new VariableTransfer(
            TaskRecord.python(
                Task.Kind.SAVE_VARIABLES,
                background ? "background" : "",
                Json.MAPPER.writeValueAsString(before.variableNames()),
                settings.timeout()),
            (restart, bytes) -> {
              budget.check(writer.position());
              variablesStart = restart ? writer.position() : variablesStart;
              writer.write(bytes, 0, bytes.length);
              return new byte[0];
            });
    onTask.accept(transfer.task());
    Threads.when(aborted, ignored -> transfer.task().stop());
    Outcome outcome = transfer.runWatchedOn(kernel, settings.background());
    if (aborted.isDone() || (background && outcome.status() == Execution.Status.INTERRUPTED)) {
      throw new Aborted();
    }
    return outcome;
  }
}
