package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.coordination.ConversationLock;
import dev.langchain4j.sandbox.internal.kernel.Access;
import dev.langchain4j.sandbox.internal.kernel.Admission;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.kernel.TaskRecord;
import dev.langchain4j.sandbox.internal.kernel.TaskResult;
import dev.langchain4j.sandbox.internal.kernel.TaskRun;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A kernel whose state outlives it. It admits a call only while no other instance has moved the
 * conversation on, and a change only once the store knows that there is unsaved work. It has the
 * state saved when it is quiet or overdue, when another instance asks, and before it closes.
 *
 * <p>While the store cannot be reached, cells go on with a warning, and each call tries again.
 */
final class CheckpointingKernel implements Kernel {
  private static final Logger log = LoggerFactory.getLogger(CheckpointingKernel.class);

  /** How long an end waits for the changes that are under way. */
  private static final Duration DRAIN = Duration.ofSeconds(5);

  private final Kernel kernel;
  private final Checkpoints.Settings settings;
  private final LockHolder holder;
  private final Checkpointer checkpointer;
  private final UnsavedWork unsaved;
  private final Consumer<Note> notes;
  private final BooleanSupplier shuttingDown;
  private final ChangeGate gate = new ChangeGate();
  private final CompletableFuture<Boolean> outdated = new CompletableFuture<>();
  private final AtomicBoolean ticking = new AtomicBoolean();
  private final ReentrantLock recovery = new ReentrantLock();

  /** The call that it was started for is let in even if others wait, so that someone gets on. */
  private volatile boolean awaitsStarter = true;

  private final Thread starter = Thread.currentThread();

  /** Whether it has work of which the store may not know. */
  private volatile boolean unreported;

  private final AtomicBoolean saveRequested = new AtomicBoolean();
  private volatile @Nullable TaskRecord runningCell;

  CheckpointingKernel(
      Restorer restorer, Baseline baseline, LockHolder holder, BooleanSupplier shuttingDown) {
    this.shuttingDown = shuttingDown;
    kernel = restorer.kernel();
    settings = restorer.settings();
    notes = restorer.notes();
    this.holder = holder;
    unsaved = new UnsavedWork(settings.clock(), settings.delay());
    checkpointer = new Checkpointer(restorer, baseline, holder.lock(), unsaved);
  }

  @Override
  public Optional<Admission> admit(Access access) {
    ChangeGate.Change change = access == Access.READ ? null : gate.enter().orElse(null);
    boolean first = awaitsStarter && starter.equals(Thread.currentThread());
    boolean admitted = false;
    try {
      List<Note> warnings = gate.isClosed() ? List.of() : verify(access, first);
      if (change != null) {
        change.allow();
        checkpointer.spans().changing();
      }
      admitted = !gate.isClosed();
      return admitted ? Optional.of(new Pass(change, warnings)) : Optional.empty();
    } finally {
      awaitsStarter &= !first;
      if (!admitted && change != null) {
        change.leave();
      }
    }
  }

  /** Closes the gate if the kernel is out of date. Returns a warning if it cannot save for now. */
  private List<Note> verify(Access access, boolean first) {
    Optional<Note> trouble = first ? holder.failure() : tryToRecover();
    try {
      if (access != Access.READ) {
        holder.lock().markUnsaved();
      }
      if (holder.lock().isAcquired()) {
        closeIfOutdated(holder.lock().status(), first);
      } else if (checkpointer.hasBaseline() && !checkpointer.catchUp()) {
        gate.closeIfUnused();
      }
      if (access == Access.CELL) {
        holder.fetchNotices();
      }
    } catch (IOException e) {
      if (access == Access.CHANGE) {
        throw Failures.io("tell the store of this change, so it was not made", e);
      }
      unreported |= access == Access.CELL;
      trouble = Optional.of(CheckpointException.forModel(e));
    }
    return trouble.map(NoteKind.NOT_SAVING::with).stream().toList();
  }

  private Optional<Note> tryToRecover() {
    try {
      recover();
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(CheckpointException.forModel(e));
    }
  }

  /** Makes up for a start at which the store was away or full. */
  private void recover() throws IOException {
    if (holder.lock().isAcquired() && checkpointer.hasBaseline()) {
      return;
    }
    recovery.lock();
    try {
      if (!holder.lock().isAcquired()) {
        holder.acquire();
        if (checkpointer.hasBaseline()) {
          checkpointer.catchUp();
        }
      }
      if (!checkpointer.hasBaseline()) {
        checkpointer.rebase(holder.startedAt());
      }
    } finally {
      recovery.unlock();
    }
  }

  private void closeIfOutdated(ConversationLock.Status status, boolean first) {
    if (status == ConversationLock.Status.REVOKED) {
      gate.close();
    } else if (!first && (status == ConversationLock.Status.CONTESTED || checkpointer.isBehind())) {
      gate.closeIfUnused();
    }
  }

  private final class Pass implements Admission {
    private final ChangeGate.@Nullable Change change;
    private final List<Note> warnings;

    Pass(ChangeGate.@Nullable Change change, List<Note> warnings) {
      this.change = change;
      this.warnings = warnings;
    }

    @Override
    public List<Note> warnings() {
      return warnings;
    }

    @Override
    public void confirm() {
      unsaved.changed();
      if (change != null && change.isTooLate()) {
        throw new SandboxException(
            Reason.LOST, "The sandbox ended during this change, which may not have been saved");
      }
    }

    @Override
    public void close() {
      if (change != null) {
        unsaved.changed();
        boolean saveNow = shuttingDown.getAsBoolean() && !gate.isClosed();
        try {
          if (saveNow) {
            checkpointer.flush();
          }
        } finally {
          change.leave();
        }
        if (saveNow) {
          tryToMarkIfSaved();
        }
      }
    }
  }

  @Override
  public void beforeCell(Language language) {
    if (unsaved.isOverdue() && unsaved.isWorthSaving()) {
      checkpointer.flush();
    }
    holder.unreadNotices().ifPresent(notes);
    checkpointer.makeReady(language, true);
  }

  @Override
  public TaskResult run(TaskRun task) {
    runningCell = task.order().kind() == Task.Kind.CELL ? task.order() : null;
    TaskResult result = checkpointer.run(task);
    if (result.loss() == null) {
      runningCell = null;
    }
    return result;
  }

  /** The next call may go to another instance, which cannot know that the process is empty. */
  @Override
  public void afterCell() {
    if (runningCell == null) { // The caller of a cell that was cut off may get no result.
      holder.removeReadNotices();
    }
    if (settings.shared()) {
      Threads.guarded("Restoring variables", checkpointer::refillIfEmpty);
    }
  }

  /** Follows each poll of the lock, on a thread that may block. */
  void onPoll(boolean pinged) {
    saveRequested.compareAndSet(false, pinged);
    if (awaitsStarter || gate.isClosed() || !ticking.compareAndSet(false, true)) {
      return;
    }
    try {
      if (!unsaved.isEmpty()) {
        recover();
      }
      if (holder.lock().isAcquired()) {
        checkAndSave();
      }
    } catch (IOException | SandboxException e) {
      log.debug("The store could not be asked about a conversation", e);
    } finally {
      ticking.set(false);
      if (gate.isClosed() && !holder.lock().isErasedHere()) {
        outdated.complete(true);
      }
    }
  }

  private void checkAndSave() throws IOException {
    if (!unsaved.isEmpty()) {
      holder.lock().markUnsaved();
    }
    ConversationLock.Status status = holder.lock().status();
    if (!holder.lock().isErasedHere()) {
      closeIfOutdated(status, false);
    }
    if (gate.isClosed() || status == ConversationLock.Status.REVOKED) {
      return;
    }
    List<String> readers = holder.lock().readRequests();
    long wanted = unsaved.count();
    boolean asked = saveRequested.getAndSet(false);
    if ((asked && !unsaved.isEmpty() && (readers.isEmpty() || !unsaved.hasFilesUpTo(wanted)))
        || (unsaved.isWorthSaving() && unsaved.isOverdue())) {
      checkpointer.saveUnlessBusy(false);
    } else if (unsaved.isWorthSaving() && unsaved.isQuiet() && gate.isEmpty()) {
      checkpointer.saveUnlessBusy(true);
    }
    if (unsaved.hasFilesUpTo(wanted)) {
      holder.lock().answer(readers);
    }
    markIfSaved();
  }

  private void markIfSaved() throws IOException {
    holder.lock().markSaved(() -> gate.isEmpty() && unsaved.isEmpty());
    if (unsaved.isEmpty() && gate.isEmpty()) {
      unreported = false;
    }
  }

  @Override
  public CompletionStage<?> outdated() {
    return outdated;
  }

  @Override
  public boolean flush() {
    boolean saved = checkpointer.hasBaseline() && !checkpointer.isBehind() && checkpointer.flush();
    tryToMarkIfSaved();
    return saved;
  }

  private void tryToMarkIfSaved() {
    try {
      markIfSaved();
    } catch (IOException e) {
      log.debug("The store will hear at the next poll that all is saved", e);
    }
  }

  /**
   * The JVM is about to end, so from now on each change is saved before it returns. A running cell
   * is stopped only if it keeps earlier work from being saved.
   */
  void saveForShutdown() {
    if (unsaved.hasEndedChanges()) {
      gate.awaitInside(DRAIN);
    }
    if (unsaved.hasEndedChanges()) {
      checkpointer.stopTask(Task.GRACE);
      gate.awaitInside(settings.timeout());
    }
    if (gate.isClosed()) {
      Threads.await(holder.released().toCompletableFuture(), settings.timeout());
    } else {
      flush();
    }
  }

  @Override
  public void close(EndCause cause) {
    try {
      gate.close();
      if (cause != EndCause.RESET && !holder.lock().isErasedHere()) {
        holder.finish(
            cause == EndCause.LOST ? isSaved() : saveLast(), cutOffCell(cause), unreported);
      }
    } finally {
      holder.release();
      kernel.close(cause);
    }
  }

  private boolean isSaved() {
    gate.seal();
    return gate.isEmpty() && unsaved.isEmpty();
  }

  /** A cell that the end cut off gets a second to stop, so that its variables can be saved. */
  private boolean saveLast() {
    checkpointer.stopTask(Duration.ofSeconds(1));
    gate.awaitInside(DRAIN);
    gate.seal();
    unsaved.forgetFailures(); // This is the last chance, so its failure is always told.
    try {
      if (!unsaved.isEmpty()) {
        recover();
      }
    } catch (IOException | SandboxException e) {
      checkpointer.reportFailure(e);
    }
    return checkpointer.flush();
  }

  private Optional<String> cutOffCell(EndCause cause) {
    return Optional.ofNullable(cause == EndCause.LOST ? null : runningCell).map(TaskRecord::text);
  }

  @Override
  public void discard() {
    gate.close();
    holder.releaseUnused();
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
    return checkpointer.workspace();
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
