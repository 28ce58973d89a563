package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.coordination.ConversationLock;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.kernel.TaskRecord;
import dev.langchain4j.sandbox.internal.kernel.TaskResult;
import dev.langchain4j.sandbox.internal.kernel.TaskRun;
import dev.langchain4j.sandbox.internal.telemetry.Span;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Saves one live kernel, and runs its callers' tasks, so that a save and a task never use Python at
 * once. It saves only on top of the generation that the kernel restored, or one that the same
 * environment saved, and only while it has the conversation's lock.
 */
final class Checkpointer {
  private static final Logger log = LoggerFactory.getLogger(Checkpointer.class);

  private final Kernel kernel;
  private final CheckpointRepository repository;
  private final Checkpoints.Settings settings;
  private final Restorer restorer;
  private final ConversationLock lock;
  private final UnsavedWork unsaved;
  private final Consumer<Note> notes;
  private final SaveSpans spans;

  /** Complete once the last task of a caller's, and of a save's, has left the kernel. */
  private volatile CompletableFuture<?> callSettled = CompletableFuture.completedFuture(true);

  private volatile CompletableFuture<?> saveSettled = callSettled;
  private volatile @Nullable TaskRun unsettledCall;
  private volatile Baseline baseline;
  private volatile boolean behind;
  private volatile boolean pythonEmpty;

  /** Whether a cell's result has said that Python is empty. */
  private volatile boolean deathReported;

  private int tasks;
  private @Nullable Save saving;

  /** {@code readable} says that no task is running, so that it may use Python. */
  private record Save(SaveAttempt attempt, boolean givesWay, boolean readable) {}

  Checkpointer(Restorer restorer, Baseline baseline, ConversationLock lock, UnsavedWork unsaved) {
    kernel = restorer.kernel();
    repository = restorer.repository();
    settings = restorer.settings();
    notes = restorer.notes();
    this.restorer = restorer;
    this.baseline = baseline;
    this.lock = lock;
    this.unsaved = unsaved;
    spans = new SaveSpans(settings.tracer(), kernel.info());
  }

  SaveSpans spans() {
    return spans;
  }

  /** The kernel's files, with those of the checkpoint that it could not take. */
  Workspace workspace() {
    return new PartlyRestoredWorkspace(kernel.workspace(), repository, () -> baseline.manifest());
  }

  /** Whether the kernel may save. If not, see {@link #rebase}. */
  boolean hasBaseline() {
    return baseline.isWritable();
  }

  /** Whether the store holds state that the kernel lacks, so that a new one must take its place. */
  boolean isBehind() {
    return behind;
  }

  TaskResult run(TaskRun task) {
    TaskRecord order = task.order();
    boolean cell = order.kind() == Task.Kind.CELL;
    boolean changes = cell || order.kind() == Task.Kind.SET_VARIABLE;
    countTask(1);
    try {
      freePython(order.language(), changes);
      if (changes && order.language() == Language.PYTHON) {
        unsaved.pythonChanging();
      }
      unsettledCall = task;
      callSettled = watch(task).thenRun(() -> unsettledCall = null);
      TaskResult result = kernel.run(task);
      if (cell) {
        unsaved.cellEnded(order.id());
        deathReported = pythonEmpty;
      }
      return result.with(
          result.processLosses().stream().map(this::restorable).toList(), result.refusals());
    } finally {
      countTask(-1);
    }
  }

  private synchronized void countTask(int change) {
    tasks += change;
  }

  private synchronized Optional<Save> saving() {
    return Optional.ofNullable(saving);
  }

  /** Frees Python for a task. Only a change aborts a save, and only one that is not overdue. */
  void makeReady(Language language, boolean changes) {
    countTask(1); // Or a save could begin, and refill Python at the same time.
    try {
      freePython(language, changes);
    } finally {
      countTask(-1);
    }
  }

  void refillIfEmpty() {
    if (pythonEmpty) {
      makeReady(Language.PYTHON, false);
    }
  }

  private void freePython(Language language, boolean changes) {
    saving()
        .filter(Save::readable)
        .ifPresent(
            save -> {
              if (changes && save.givesWay) {
                save.attempt.abort();
              } else {
                awaitEnd(save);
              }
            });
    Threads.await(saveSettled, Task.GRACE);
    if (language == Language.PYTHON) {
      refillPython();
    }
  }

  private void awaitEnd(Save save) {
    Threads.await(save.attempt.ended(), settings.timeout().plus(Task.GRACE.multipliedBy(2)));
  }

  /** Stops a caller's task, and waits so long at most for it to leave the kernel. */
  void stopTask(Duration most) {
    Optional.ofNullable(unsettledCall).ifPresent(TaskRun::stop);
    Threads.await(callSettled, most);
  }

  /** A lost Python process is no loss of the variables that the next one will be given. */
  private Note restorable(Note loss) {
    boolean stored =
        loss.fields().contains(Language.PYTHON) && !baseline.manifest().index().isEmpty();
    return stored ? new Note(NoteKind.PROCESS_REPLACED, loss.fields()) : loss;
  }

  /** Any task can be the first to find the Python process dead, or can itself end it. */
  private CompletableFuture<Outcome> watch(TaskRun task) {
    return task.settled()
        .toCompletableFuture()
        .thenApply(
            outcome -> {
              if (outcome.lostKernels().containsKey(Language.PYTHON)) {
                deathReported = false;
                pythonEmpty = true;
              }
              return outcome;
            });
  }

  private void refillPython() {
    if (pythonEmpty) {
      if (!restorer.refill(baseline.manifest())) {
        advance(baseline.readOnly()); // An empty namespace must not replace the saved one.
      }
      pythonEmpty = false;
      deathReported = false;
    }
  }

  /** A save that lands late does not make a read-only kernel writable again. */
  private synchronized void advance(Baseline next) {
    baseline = baseline.isWritable() ? next : next.readOnly();
  }

  /**
   * Lets a kernel that could not be restored save again. If the store has state, the next save adds
   * this kernel's work to it, and the kernel is {@linkplain #isBehind behind}.
   */
  void rebase(Instant startedAt) throws IOException {
    long newest = repository.newest();
    Optional<Manifest> stored = repository.newestManifest();
    if (stored.filter(last -> last.at().isAfter(startedAt)).isPresent()) {
      behind = true; // It went on or was erased meanwhile, and that counts, not this work.
      return;
    }
    Optional<Manifest> state = stored.filter(settings::isCurrent);
    synchronized (this) {
      baseline =
          state
              .map(manifest -> baseline.unloaded(newest, manifest))
              .orElse(new Baseline(newest, 0, baseline.manifest()));
      behind = state.isPresent();
    }
  }

  /** Saves on this thread, unless a save is under way. One that {@code givesWay} needs Python. */
  void saveUnlessBusy(boolean givesWay) {
    begin(givesWay, true).ifPresent(this::save);
  }

  /** Saves whatever is unsaved, a background job's files included. Returns whether all is saved. */
  boolean flush() {
    if (!hasBaseline() || !lock.isAcquired()) {
      return unsaved.isEmpty();
    }
    saving().ifPresent(this::awaitEnd);
    if (unsaved.isEmpty() && !haveFilesChanged()) {
      return true;
    }
    Optional<Save> save = begin(false, false);
    if (save.isEmpty()) {
      saving().ifPresent(this::awaitEnd); // Another thread's came between.
      save = begin(false, false);
    }
    return save.filter(this::save).isPresent();
  }

  private synchronized Optional<Save> begin(boolean givesWay, boolean onlyIfUseful) {
    boolean free = tasks == 0 && callSettled.isDone();
    boolean pointless = !free && (givesWay || (onlyIfUseful && unsaved.hasAllFiles()));
    if (saving != null || !hasBaseline() || !lock.isAcquired() || pointless) {
      return Optional.empty();
    }
    boolean abortable = givesWay && !pythonEmpty; // Refilling Python cannot be aborted.
    saving = new Save(new SaveAttempt(kernel, repository, settings, abortable), abortable, free);
    return Optional.of(saving);
  }

  /** A background job writes files with no cell to say so. */
  private boolean haveFilesChanged() {
    try {
      return !kernel.workspace().versions().equals(baseline.manifest().versions());
    } catch (SandboxException e) {
      return true; // The save reports it.
    }
  }

  /** Returns whether it holds all that had changed when it began. */
  private boolean save(Save save) {
    return spans.trace(span -> save(save, span));
  }

  private boolean save(Save save, Span span) {
    try {
      // In this order, an erasure either shows in the lock, or takes the generation.
      return catchUp() && lock.status() != ConversationLock.Status.REVOKED && write(save);
    } catch (SaveAttempt.Aborted e) {
      log.debug("A checkpoint gave way to a cell");
      span.outcome(Span.Outcome.ABORTED);
      return false;
    } catch (IOException | RuntimeException e) {
      span.fail(e);
      reportFailure(e);
      return false;
    } finally {
      synchronized (this) {
        saving = null;
      }
      save.attempt.ended().complete(true);
    }
  }

  private boolean write(Save save) throws IOException {
    UnsavedWork.Snapshot seen = unsaved.snapshot();
    if (save.readable && seen.variablesChanged() && !refillToSave()) {
      return false;
    }
    Baseline before = baseline;
    boolean complete = save.readable || !seen.variablesChanged();
    SaveAttempt.Saved result =
        save.attempt
            .save(
                before,
                complete ? seen.changes().lastCell() : "",
                seen.variablesChanged() && save.readable,
                this::watchSave)
            .orElse(null);
    if (result == null) {
      return false;
    }
    boolean whole = complete && result.failure().isEmpty();
    advance(result.baseline());
    unsaved.saved(seen, !complete, whole);
    result.failure().filter(failure -> unsaved.failed()).ifPresent(notes);
    result.warning().ifPresent(notes);
    prune(before, result.baseline());
    return whole;
  }

  /**
   * A new process has only what was bound since the last one died, and must not replace the stored
   * variables. Returns whether it may be saved now.
   */
  private boolean refillToSave() throws IOException {
    if (pythonEmpty && !deathReported) {
      MissingWork missing = new MissingWork(repository, restorer.outline());
      lock.leaveNotice(Optional.of(missing.describeCellsAfter(baseline.manifest())));
    }
    refillPython();
    return hasBaseline();
  }

  private void prune(Baseline before, Baseline after) {
    try {
      repository.prune(
          after.generation(),
          Map.of(
              after.generation(),
              after.manifest(),
              before.manifestGeneration(),
              before.manifest()));
    } catch (IOException e) {
      log.debug("Old checkpoints stay until the next save", e);
    }
  }

  /** Nobody reads a save's result, so the processes that it finds dead are noted here. */
  private void watchSave(TaskRun task) {
    BiConsumer<Language, String> note =
        (language, cause) ->
            notes.accept(restorable(NoteKind.PROCESS_LOST.with(language, cause, Note.NONE)));
    saveSettled = watch(task).thenAccept(outcome -> outcome.lostKernels().forEach(note));
  }

  /** Follows checkpoints of this same environment. Returns false after anyone else's. */
  boolean catchUp() throws IOException {
    long newest = repository.newest();
    Baseline known = baseline;
    if (newest == known.generation()
        && (known.manifestGeneration() > 0 || !kernel.info().attached())) {
      return true;
    }
    Manifest manifest = newest == 0 ? Manifest.erased(Instant.EPOCH) : repository.manifest(newest);
    boolean ours =
        manifest.incarnation().equals(kernel.info().id()) || newest == known.generation();
    if (ours) {
      advance(new Baseline(newest, newest, manifest));
    } else {
      behind = true;
    }
    return ours;
  }

  void reportFailure(Exception cause) {
    boolean lost = cause instanceof SandboxException failure && failure.reason() == Reason.LOST;
    if (unsaved.failed() && !lost) {
      log.error(
          "A checkpoint could not be saved, and the one before it stays: {} {}",
          CheckpointException.forLog(cause),
          kernel.info().attribution(Optional.empty()));
      notes.accept(NoteKind.NOT_SAVED.with(CheckpointException.forModel(cause)));
    }
  }
}
