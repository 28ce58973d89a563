package dev.langchain4j.sandbox.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.internal.lifecycle.Keeper;
import dev.langchain4j.sandbox.internal.lifecycle.Notes;
import dev.langchain4j.sandbox.internal.lifecycle.WorkspaceFiles;
import dev.langchain4j.sandbox.journal.Journal;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one live sandbox's state in the store. It saves only on top of the generation that it
 * restored, or one that the same environment saved. A sandbox that could not be restored has no
 * such generation, and so never saves.
 */
final class Checkpointer implements Keeper.Keeping {
  private static final Logger log = LoggerFactory.getLogger(Checkpointer.class);

  /** Tells an instance that attaches later which generation this environment began with. */
  private static final String MARK = WorkspacePaths.PRIVATE_FOLDER + "/generation";

  private static final long NEVER = -1;
  private static final Duration RETRY = Duration.ofSeconds(30);

  private final Subject subject;
  private final Checkpoints checkpoints;
  private final Journal journal;

  private long base = NEVER;
  private Manifest last = Manifest.erased(Instant.EPOCH);
  private long lastGeneration;
  private String lastCell = "";
  private long changes;
  private long savedChanges;
  private long lastPythonChange;
  private long savedPythonChange;
  private boolean kernelEmpty;
  private boolean failing;
  private Instant notBefore = Instant.MIN;
  private @Nullable Saving saving;
  private @Nullable Outcome noticed;
  private volatile @Nullable Restoring restoring;

  Checkpointer(Subject subject, Checkpoints checkpoints, Journal journal) {
    this.subject = subject;
    this.checkpoints = checkpoints;
    this.journal = journal;
    Threads.when(subject.environment().ended(), this::abandon);
  }

  private void abandon(String cause) {
    Optional.ofNullable(restoring)
        .map(current -> current.task)
        .ifPresent(task -> task.abandon(cause));
    current().ifPresent(current -> current.abandon(cause));
  }

  private synchronized Optional<Saving> current() {
    return Optional.ofNullable(saving);
  }

  private synchronized void adopt(long generation, long manifestGeneration, Manifest manifest) {
    base = generation;
    lastGeneration = manifestGeneration;
    last = manifest;
  }

  @Override
  public void restore(boolean followsLoss) {
    Workspace workspace = subject.environment().workspace();
    try {
      if (subject.environment().attached()) {
        long began = Long.parseLong(new String(WorkspaceFiles.readAll(workspace, MARK, 20), UTF_8));
        adopt(began, 0, last);
        return;
      }
      long generation = restoreNewest(followsLoss);
      if (checkpoints.shared()) {
        workspace.write(MARK, new ByteArrayInputStream(Long.toString(generation).getBytes(UTF_8)));
      }
    } catch (IOException | SandboxException | NumberFormatException e) {
      if (e instanceof SandboxException failure
          && (failure.reason() == Reason.LOST || failure.reason() == Reason.CANCELLED)) {
        throw failure;
      }
      failIfCancelled();
      adopt(NEVER, 0, last);
      if (!subject.environment().attached()) {
        log.error("A conversation's checkpoint could not be restored: {}", Checkpoints.forLog(e));
        subject
            .tell()
            .accept(
                "Any saved state of this conversation could not be restored: "
                    + Checkpoints.forModel(e)
                    + ". It stays saved, but earlier variables and files are missing here, and what you do now will not be saved");
      }
    }
  }

  /** A cancelled call must not leave a half-restored sandbox for the next one. */
  private static void failIfCancelled() {
    if (Thread.currentThread().isInterrupted()) {
      throw Failures.cancelled(new InterruptedException());
    }
  }

  private long restoreNewest(boolean followsLoss) throws IOException {
    Shelf shelf = subject.shelf();
    List<Long> generations = shelf.generations();
    long newest = generations.isEmpty() ? 0 : generations.get(0);
    String damage = "";
    for (long generation : generations) {
      Restoring attempt = new Restoring(subject);
      restoring = attempt;
      try {
        Manifest manifest = shelf.manifest(generation);
        if (manifest.isErased() || checkpoints.isExpired(manifest)) {
          break;
        }
        Manifest here = attempt.files(manifest);
        String variables = checkpoints.unlessFatal(manifest, attempt);
        adopt(attempt.ranOutOfTime ? NEVER : newest, generation, here);
        subject
            .tell()
            .accept(
                damage
                    + "This sandbox was restored from a checkpoint. "
                    + Restoring.filesOf(manifest)
                    + " "
                    + variables
                    + " Shell and JavaScript state and running processes are not kept."
                    + Restoring.cellsAfter(manifest, journal));
        return attempt.ranOutOfTime ? NEVER : newest;
      } catch (BadCheckpoint e) {
        if (e.newer) {
          throw e;
        }
        attempt.undo();
        if (shelf.newest() != newest) {
          throw new IOException("Another instance saved the conversation meanwhile", e);
        }
        log.error("A conversation's checkpoint {} is truncated or damaged", generation);
        damage = "The newest checkpoint is truncated or damaged, and was passed over. ";
      }
    }
    adopt(newest, 0, last);
    if (followsLoss || !damage.isEmpty()) {
      subject
          .tell()
          .accept(
              damage
                  + "There is no checkpoint to restore, so earlier variables and files are gone");
    }
    return newest;
  }

  @Override
  public void beforeTask(Language language) {
    current().flatMap(Saving::abort).ifPresent(this::noticeLoss);
    Manifest manifest;
    synchronized (this) {
      if (!kernelEmpty || language != Language.PYTHON) {
        return;
      }
      manifest = last;
    }
    boolean whole = refill(manifest);
    synchronized (this) {
      kernelEmpty = false;
      base = whole ? base : NEVER; // An empty namespace must not replace the saved one.
    }
  }

  /** Gives a new Python process the saved variables. Returns false if the store was in the way. */
  private boolean refill(Manifest known) {
    Restoring attempt = new Restoring(subject);
    restoring = attempt;
    try {
      Manifest manifest =
          checkpoints.shared() ? checkpoints.newest(subject.shelf()).orElse(known) : known;
      if (!manifest.index().isEmpty()) {
        subject
            .tell()
            .accept(
                "The Python process is new, and was given the last checkpoint. "
                    + attempt.variables(manifest)
                    + Restoring.cellsAfter(manifest, journal));
      }
      return !attempt.ranOutOfTime;
    } catch (IOException e) {
      failIfCancelled();
      subject
          .tell()
          .accept(
              "The Python variables could not be restored: "
                  + Checkpoints.forModel(e)
                  + ". What you do now will not be saved");
      return false;
    }
  }

  @Override
  public void afterKernelLoss() {
    // The next call may go to another instance, which cannot know that the kernel is empty.
    if (checkpoints.shared()) {
      beforeTask(Language.PYTHON);
    }
  }

  /** A save can be the first to find a kernel dead, or can itself end Python's. */
  private synchronized void noticeLoss(Outcome outcome) {
    if (!outcome.equals(noticed)) {
      noticed = outcome;
      kernelEmpty |= outcome.lostKernels().containsKey(Language.PYTHON);
      outcome
          .lostKernels()
          .forEach(
              (language, cause) ->
                  subject
                      .tell()
                      .accept(
                          Notes.kernelLost(
                              language,
                              cause,
                              List.of(),
                              language == Language.PYTHON && hasVariables())));
    }
  }

  @Override
  public synchronized void changed(@Nullable String cell, boolean python, boolean kernelLost) {
    changes++;
    lastCell = cell == null ? lastCell : cell;
    lastPythonChange = python ? changes : lastPythonChange;
    kernelEmpty |= kernelLost;
  }

  @Override
  public synchronized boolean hasVariables() {
    return !last.index().isEmpty();
  }

  @Override
  public synchronized void saveInBackground(Instant now) {
    if (saving == null && base != NEVER && changes != savedChanges && !now.isBefore(notBefore)) {
      Saving attempt = new Saving(subject, true);
      saving = attempt;
      subject.background().execute(() -> save(attempt, true));
    }
  }

  @Override
  public boolean saveNow(boolean kernelIsFree) {
    current().ifPresent(running -> Threads.awaitEnd(running.over, subject.timeout()));
    Saving attempt = new Saving(subject, false);
    boolean filesChanged = haveFilesChanged();
    synchronized (this) {
      if (base == NEVER || saving != null) {
        return false;
      }
      if (!filesChanged && changes == savedChanges && lastPythonChange == savedPythonChange) {
        return true;
      }
      saving = attempt;
      failing = false; // This may be the last chance, so its failure is always told.
    }
    return save(attempt, kernelIsFree);
  }

  /** A background job writes files with no cell to say so. */
  private boolean haveFilesChanged() {
    Map<String, String> saved;
    synchronized (this) {
      saved =
          last.files().stream()
              .collect(Collectors.toMap(Manifest.Entry::path, Manifest.Entry::version));
    }
    try {
      return !subject.environment().workspace().versions().equals(saved);
    } catch (SandboxException e) {
      return true; // The save reports it.
    }
  }

  private boolean save(Saving attempt, boolean kernelIsFree) {
    boolean saved = false;
    try {
      saved = take(attempt, kernelIsFree);
    } catch (Saving.Aborted e) {
      log.debug("A checkpoint gave way to a cell");
    } catch (IOException | RuntimeException e) {
      fail(e);
    } finally {
      synchronized (this) {
        saving = null;
      }
      attempt.over.complete(saved);
    }
    return saved;
  }

  private synchronized void fail(Exception cause) {
    notBefore = checkpoints.now().plus(RETRY);
    if (!failing
        && !(cause instanceof SandboxException failure && failure.reason() == Reason.LOST)) {
      log.error(
          "A checkpoint could not be saved, and the one before it stays: {}",
          Checkpoints.forLog(cause));
      subject
          .tell()
          .accept(
              "Recent work could not be saved for later: "
                  + Checkpoints.forModel(cause)
                  + ". It is lost when its sandbox ends");
    }
    failing = true;
  }

  private boolean take(Saving attempt, boolean kernelIsFree) throws IOException {
    Shelf shelf = subject.shelf();
    long seen;
    long pythonChange;
    long generation;
    long beforeGeneration;
    Manifest before;
    String cell;
    boolean python;
    if (!catchUp(shelf)) {
      return false;
    }
    synchronized (this) {
      seen = changes;
      generation = base + 1;
      before = last;
      beforeGeneration = lastGeneration;
      cell = lastCell;
      pythonChange = lastPythonChange;
      python = pythonChange != savedPythonChange;
      kernelIsFree &= !kernelEmpty;
    }
    ChunkWriter writer = new ChunkWriter(shelf, generation, subject.background());
    Manifest manifest;
    String failure = "";
    try {
      Saving.Variables variables =
          python && kernelIsFree ? attempt.variables(writer, this::noticeLoss) : null;
      List<Supplier<Manifest.Entry>> files = attempt.files(writer, before);
      writer.finish();
      failure = variables == null ? "" : variables.failure();
      Saving.Variables fresh = failure.isEmpty() ? variables : null;
      manifest =
          new Manifest(
              checkpoints.now(),
              subject.environment().incarnation(),
              (python && fresh == null) || cell.isEmpty() ? before.lastCell() : cell,
              files.stream().map(Supplier::get).toList(),
              fresh == null ? before.index() : fresh.index(),
              fresh == null ? before.variables() : writer.segments(fresh.start(), fresh.end()));
    } catch (IOException | RuntimeException e) {
      writer.discard();
      throw e;
    }
    // If this throws, the manifest may have landed all the same, so its chunks must stay.
    if (!shelf.commit(generation, manifest)) {
      writer.discard();
      return false;
    }
    synchronized (this) {
      adopt(generation, generation, manifest);
      savedChanges = seen;
      savedPythonChange = kernelIsFree && failure.isEmpty() ? pythonChange : savedPythonChange;
      failing = false;
    }
    if (!failure.isEmpty()) {
      subject
          .tell()
          .accept("The files were saved for later, but the Python variables were not: " + failure);
    }
    shelf.tidy(generation, Map.of(generation, manifest, beforeGeneration, before));
    return failure.isEmpty();
  }

  /** Follows checkpoints of this same environment. After anyone else's, it stops saving. */
  private boolean catchUp(Shelf shelf) throws IOException {
    long newest = shelf.newest();
    synchronized (this) {
      if (newest == base && (lastGeneration > 0 || !subject.environment().attached())) {
        return true;
      }
    }
    Manifest manifest = newest == 0 ? Manifest.erased(Instant.EPOCH) : shelf.manifest(newest);
    synchronized (this) {
      if (manifest.incarnation().equals(subject.environment().incarnation()) || newest == base) {
        adopt(newest, newest, manifest);
        return true;
      }
      base = NEVER;
    }
    if (!manifest.isErased()) {
      log.warn("Another instance saved this conversation, so the sandbox here stops saving");
      subject
          .tell()
          .accept(
              "This conversation also went on elsewhere, and that state was saved. What you do here will not be saved");
    }
    return false;
  }
}
