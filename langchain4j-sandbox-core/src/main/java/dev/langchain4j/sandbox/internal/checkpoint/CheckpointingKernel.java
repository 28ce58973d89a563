package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.kernel.TaskRecord;
import dev.langchain4j.sandbox.internal.kernel.TaskResult;
import dev.langchain4j.sandbox.internal.kernel.TaskRun;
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
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A kernel whose state outlives it. Every task and every write passes through here, so it knows
 * what is unsaved. It saves when it has been idle for a while, when asked to, and before it closes.
 *
 * <p>It saves only on top of the generation that it restored, or one that the same environment
 * saved. A kernel that could not be restored has no such generation, and so never saves.
 */
final class CheckpointingKernel implements Kernel {
  private static final Logger log = LoggerFactory.getLogger(CheckpointingKernel.class);
  private static final Duration RETRY = Duration.ofSeconds(30);

  private final Kernel kernel;
  private final CheckpointRepository repository;
  private final Checkpoints.Settings settings;
  private final Restorer restorer;
  private final Consumer<Note> notes;
  private final Workspace workspace;

  /** Complete once the last task of a caller's, and of a save's, has left the kernel. */
  private volatile CompletableFuture<?> callSettled = CompletableFuture.completedFuture(true);

  private volatile CompletableFuture<?> saveSettled = callSettled;
  private volatile @Nullable TaskRun unsettledCall;
  private volatile Baseline baseline;

  private Changes changes = new Changes(0, 0, "");
  private Changes saved = changes;
  private int calls;
  private boolean pythonEmpty;
  private boolean failing;
  private Instant retryAt = Instant.MIN;
  private @Nullable SaveAttempt saving;

  /** Counts all changes, and those to Python's variables, and names the last cell that ended. */
  private record Changes(long all, long python, String lastCell) {}

  CheckpointingKernel(
      Kernel kernel,
      CheckpointRepository repository,
      Checkpoints.Settings settings,
      Restorer restorer,
      Baseline baseline,
      Consumer<Note> notes) {
    this.kernel = kernel;
    this.repository = repository;
    this.settings = settings;
    this.restorer = restorer;
    this.baseline = baseline;
    this.notes = notes;
    Workspace all =
        new PartlyRestoredWorkspace(kernel.workspace(), repository, () -> this.baseline.manifest());
    workspace = new ObservedWorkspace(all, () -> changed(false, ""));
  }

  @Override
  public TaskResult run(TaskRun task) {
    TaskRecord order = task.order();
    boolean python = order.language() == Language.PYTHON;
    boolean cell = order.kind() == Task.Kind.CELL;
    countCall(1);
    try {
      beforeCell(order.language());
      if (cell || order.kind() == Task.Kind.SET_VARIABLE) {
        changed(python, "");
      }
      unsettledCall = task;
      callSettled = watch(task).thenRun(() -> unsettledCall = null);
      TaskResult result = kernel.run(task);
      if (cell && result.loss() == null) {
        changed(false, order.id());
      }
      return result.with(
          result.processLosses().stream().map(this::restorable).toList(), result.refusals());
    } finally {
      countCall(-1);
    }
  }

  /** The next call may go to another instance, which cannot know that the process is empty. */
  @Override
  public void afterCell() {
    if (settings.shared()) {
      Threads.guarded("Restoring variables", this::refillPython);
    }
  }

  @Override
  public void beforeCell(Language language) {
    saving().ifPresent(SaveAttempt::abort);
    Threads.await(saveSettled, Task.GRACE);
    if (language == Language.PYTHON) {
      refillPython();
    }
  }

  /** No save begins in the background while a caller's task or flush is under way. */
  private synchronized void countCall(int change) {
    calls += change;
  }

  private synchronized Optional<SaveAttempt> saving() {
    return Optional.ofNullable(saving);
  }

  private synchronized void changed(boolean python, String cell) {
    changes =
        new Changes(
            changes.all + 1,
            changes.python + (python ? 1 : 0),
            cell.isEmpty() ? changes.lastCell : cell);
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
              synchronized (this) {
                pythonEmpty |= outcome.lostKernels().containsKey(Language.PYTHON);
              }
              return outcome;
            });
  }

  private void refillPython() {
    synchronized (this) {
      if (!pythonEmpty) {
        return;
      }
    }
    if (!restorer.refill(baseline.manifest())) {
      advance(baseline.readOnly()); // An empty namespace must not replace the saved one.
    }
    synchronized (this) {
      pythonEmpty = false;
    }
  }

  /** A save that lands late does not make a read-only kernel writable again. */
  private synchronized void advance(Baseline next) {
    baseline = baseline.isWritable() ? next : next.readOnly();
  }

  @Override
  public void onIdle(Duration idle) {
    Instant now = settings.clock().instant();
    SaveAttempt attempt = new SaveAttempt(kernel, repository, settings, true);
    synchronized (this) {
      boolean due =
          idle.compareTo(settings.delay()) >= 0
              && changes.all != saved.all
              && !now.isBefore(retryAt);
      if (!due || calls > 0 || !beginSave(attempt)) {
        return;
      }
    }
    settings.background().execute(() -> save(attempt));
  }

  @Override
  public boolean flush() {
    countCall(1);
    try {
      saving().ifPresent(running -> Threads.awaitEnd(running.ended(), settings.timeout()));
      return saveIfChanged(new SaveAttempt(kernel, repository, settings, false));
    } finally {
      countCall(-1);
    }
  }

  private boolean saveIfChanged(SaveAttempt attempt) {
    boolean filesChanged = haveFilesChanged();
    synchronized (this) {
      if (baseline.isWritable() && saving == null && !filesChanged && changes.equals(saved)) {
        return true;
      }
      if (!beginSave(attempt)) {
        return false;
      }
      failing = false; // This may be the last chance, so its failure is always told.
    }
    return save(attempt);
  }

  private synchronized boolean beginSave(SaveAttempt attempt) {
    if (saving != null || !baseline.isWritable()) {
      return false;
    }
    saving = attempt;
    return true;
  }

  /** A background job writes files with no cell to say so. */
  private boolean haveFilesChanged() {
    try {
      return !kernel.workspace().versions().equals(baseline.manifest().versions());
    } catch (SandboxException e) {
      return true; // The save reports it.
    }
  }

  /** Returns whether all is saved. */
  private boolean save(SaveAttempt attempt) {
    try {
      return catchUp() && write(attempt);
    } catch (SaveAttempt.Aborted e) {
      log.debug("A checkpoint gave way to a cell");
      return false;
    } catch (IOException | RuntimeException e) {
      reportFailure(e);
      return false;
    } finally {
      synchronized (this) {
        saving = null;
      }
      attempt.ended().complete(true);
    }
  }

  private boolean write(SaveAttempt attempt) throws IOException {
    Baseline before = baseline;
    Changes seen;
    boolean stale;
    boolean readable;
    synchronized (this) {
      seen = changes;
      stale = changes.python != saved.python;
      readable = !pythonEmpty && callSettled.isDone();
    }
    String lastCell = stale && !readable ? "" : seen.lastCell;
    SaveAttempt.Saved result =
        attempt.save(before, lastCell, stale && readable, this::watchSave).orElse(null);
    if (result == null) {
      return false;
    }
    synchronized (this) {
      advance(result.baseline());
      saved =
          readable && result.failure().isEmpty()
              ? seen
              : new Changes(seen.all, saved.python, seen.lastCell);
      failing = false;
    }
    result.failure().ifPresent(notes);
    result.warning().ifPresent(notes);
    long generation = result.baseline().generation();
    repository.prune(
        generation,
        Map.of(
            generation,
            result.baseline().manifest(),
            before.manifestGeneration(),
            before.manifest()));
    return result.failure().isEmpty();
  }

  /** Nobody reads a save's result, so the processes that it finds dead are noted here. */
  private void watchSave(TaskRun task) {
    BiConsumer<Language, String> note =
        (language, cause) ->
            notes.accept(restorable(NoteKind.PROCESS_LOST.with(language, cause, Note.NONE)));
    saveSettled = watch(task).thenAccept(outcome -> outcome.lostKernels().forEach(note));
  }

  /** Follows checkpoints of this same environment. After anyone else's, it stops saving. */
  private boolean catchUp() throws IOException {
    long newest = repository.newest();
    Baseline known = baseline;
    if (newest == known.generation() && (known.manifestGeneration() > 0 || !info().attached())) {
      return true;
    }
    Manifest manifest = newest == 0 ? Manifest.erased(Instant.EPOCH) : repository.manifest(newest);
    boolean ours = manifest.incarnation().equals(info().id()) || newest == known.generation();
    advance(ours ? new Baseline(newest, newest, manifest) : known.readOnly());
    if (!ours && !manifest.isErased()) {
      log.warn("Another instance saved this conversation, so the sandbox here stops saving");
      notes.accept(NoteKind.CONTINUED_ELSEWHERE.with());
    }
    return baseline.isWritable();
  }

  private void reportFailure(Exception cause) {
    Instant now = settings.clock().instant();
    boolean told;
    synchronized (this) {
      retryAt = now.plus(RETRY);
      told = failing;
      failing = true;
    }
    if (!told && !(cause instanceof SandboxException failure && failure.reason() == Reason.LOST)) {
      log.error(
          "A checkpoint could not be saved, and the one before it stays: {}",
          CheckpointException.forLog(cause));
      notes.accept(NoteKind.NOT_SAVED.with(CheckpointException.forModel(cause)));
    }
  }

  /** A cell that the end cut off gets a second to stop, so that its variables can be saved. */
  @Override
  public void close(EndCause cause) {
    try {
      if (cause != EndCause.LOST && cause != EndCause.RESET) {
        Optional.ofNullable(unsettledCall).ifPresent(TaskRun::stop);
        Threads.await(callSettled, Duration.ofSeconds(1));
        flush();
      }
    } finally {
      kernel.close(cause);
    }
  }

  /** The restore that follows says what is back and what is not. */
  @Override
  public Note lossNote(EndCause cause, String phrase) {
    return cause == EndCause.RESET
        ? kernel.lossNote(cause, phrase)
        : NoteKind.SANDBOX_REPLACED.with(phrase);
  }

  @Override
  public Info info() {
    return kernel.info();
  }

  @Override
  public Workspace workspace() {
    return workspace;
  }

  @Override
  public boolean interruptOthers() {
    return kernel.interruptOthers();
  }

  @Override
  public CompletionStage<String> ended() {
    return kernel.ended();
  }
}
