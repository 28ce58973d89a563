package dev.langchain4j.sandbox.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.internal.journal.JournalOutline;
import dev.langchain4j.sandbox.internal.kernel.ByteLimit;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.telemetry.Attribution;
import dev.langchain4j.sandbox.internal.telemetry.Span;
import dev.langchain4j.sandbox.internal.telemetry.Tracer;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Puts one conversation's checkpoint into a bare kernel, and notes what came back.
 *
 * @param fatal the variables whose loading ended a sandbox, as it can under gVisor
 */
record Restorer(
    Kernel kernel,
    CheckpointRepository repository,
    Checkpoints.Settings settings,
    Map<List<Manifest.Segment>, Boolean> fatal,
    JournalOutline outline,
    Consumer<Note> notes) {
  private static final Logger log = LoggerFactory.getLogger(Restorer.class);

  /** Tells an instance that attaches later which generation this environment began with. */
  private static final String MARK = WorkspacePaths.PRIVATE_FOLDER + "/generation";

  /**
   * Fills a kernel in which only the set-up has run. What cannot be restored is noted, not thrown.
   */
  Baseline restore(boolean followsLoss) {
    boolean attached = kernel.info().attached();
    Baseline unrestored = Baseline.empty(Baseline.READ_ONLY);
    Span span = attached ? Span.NONE : startSpan();
    try {
      if (attached) {
        byte[] mark = ByteLimit.readAll(kernel.workspace(), MARK, 20);
        return Baseline.empty(Long.parseLong(new String(mark, UTF_8)));
      }
      SetupFiles setup = recordSetup();
      unrestored = Baseline.empty(Baseline.READ_ONLY, setup);
      return restoreNewest(setup, followsLoss);
    } catch (IOException | SandboxException | NumberFormatException e) {
      span.fail(e);
      if (e instanceof SandboxException failure
          && (failure.reason() == Reason.LOST || failure.reason() == Reason.CANCELLED)) {
        throw failure;
      }
      Failures.throwIfInterrupted(); // The next call must not get a half-restored sandbox.
      if (!attached) {
        log.error(
            "A conversation's checkpoint could not be restored: {} {}",
            CheckpointException.forLog(e),
            whose());
        notes.accept(NoteKind.NOT_RESTORED.with(CheckpointException.forModel(e)));
        unmark();
      }
      return unrestored;
    } finally {
      span.close();
    }
  }

  private Span startSpan() {
    Span span = settings.tracer().start(Tracer.Operation.RESTORE);
    span.attribute(whose());
    return span;
  }

  private Attribution whose() {
    return kernel.info().attribution(Optional.empty());
  }

  private SetupFiles recordSetup() throws IOException {
    if (kernel.info().spec().setup().isEmpty()) {
      return SetupFiles.NONE;
    }
    SetupFiles setup = SetupFiles.of(kernel.workspace());
    if (settings.shared()) {
      new RestoreMarkers(kernel.workspace()).recordSetup(setup);
    }
    return setup;
  }

  private Baseline restoreNewest(SetupFiles fresh, boolean followsLoss) throws IOException {
    List<Long> generations = repository.generations();
    long newest = generations.isEmpty() ? 0 : generations.get(0);
    if (settings.shared()) { // Before the files, which may leave no room for it.
      kernel
          .workspace()
          .write(MARK, new ByteArrayInputStream(Long.toString(newest).getBytes(UTF_8)));
    }
    FileRestorer files = new FileRestorer(kernel.workspace(), repository, settings.timeout());
    SetupFiles setup = fresh;
    Note damage = Note.NONE;
    for (long generation : generations) {
      Manifest manifest = null;
      try {
        manifest = repository.manifest(generation);
        if (!settings.isCurrent(manifest)) {
          break;
        }
        Manifest migrated = migrate(manifest, setup);
        FileRestorer.Result restored = files.restore(migrated, setup);
        Manifest here = restored.manifest();
        if (settings.shared() && here.files().stream().anyMatch(Manifest.Entry::isUnrestored)) {
          new RestoreMarkers(kernel.workspace()).recordIncomplete();
        }
        VariableRestorer.Result variables = restorerOf(manifest).restore(true);
        if (!variables.safeToSave()) {
          unmark();
        }
        notes.accept(
            NoteKind.RESTORED.with(
                damage,
                restored.restored(),
                restored.missing(),
                here.unsaved().isEmpty() ? Note.NONE : NoteKind.FILES_OLDER.with(here.unsaved()),
                manifest.setup() == null ? SetupMigration.describe(migrated) : Note.NONE,
                variables.report()));
        return new Baseline(variables.safeToSave() ? newest : Baseline.READ_ONLY, generation, here);
      } catch (CheckpointException e) {
        if (!e.isDamage()) {
          throw e;
        }
        if (manifest != null) {
          files.undo(manifest, setup);
          setup = recordSetup(); // What it has removed of the set-up's is not the user's deletion.
        }
        if (repository.newest() != newest) {
          throw new CheckpointException(NoteKind.SAVED_MEANWHILE.with());
        }
        log.error("A conversation's checkpoint {} is truncated or damaged {}", generation, whose());
        damage = NoteKind.NEWEST_SKIPPED.with();
      }
    }
    if (followsLoss || damage.kind() == NoteKind.NEWEST_SKIPPED) {
      notes.accept(NoteKind.NO_CHECKPOINT.with(damage));
    }
    return Baseline.empty(newest, setup);
  }

  /** With no set-up now, nothing shows that there ever was one, so all files stay. */
  private Manifest migrate(Manifest manifest, SetupFiles setup) throws IOException {
    return manifest.setup() != null || kernel.info().spec().setup().isEmpty()
        ? manifest
        : new SetupMigration(manifest, repository, outline.fileHistory(), setup, kernel.workspace())
            .migrate();
  }

  /** An instance that attaches must not save over a checkpoint that is not here. */
  private void unmark() {
    if (settings.shared()) {
      Failures.ignoreNotFound(() -> kernel.workspace().delete(MARK));
    }
  }

  /** Gives a new Python process the saved variables. Returns whether it is safe to save it. */
  boolean refill(Manifest known) {
    Span span = startSpan();
    try {
      Manifest manifest =
          settings.shared()
              ? repository.newestManifest().filter(settings::isCurrent).orElse(known)
              : known;
      if (manifest.index().isEmpty()) {
        return true;
      }
      VariableRestorer.Result variables = restorerOf(manifest).refill();
      notes.accept(
          NoteKind.PROCESS_RESTORED.with(
              variables.report(), new MissingWork(repository, outline).cellsAfter(manifest)));
      return variables.safeToSave();
    } catch (IOException e) {
      span.fail(e);
      Failures.throwIfInterrupted();
      VariableRestorer.Result variables = restorerOf(known).skip(CheckpointException.forModel(e));
      notes.accept(NoteKind.PROCESS_RESTORED.with(variables.report(), Note.NONE));
      return variables.safeToSave();
    } finally {
      span.close();
    }
  }

  private VariableRestorer restorerOf(Manifest manifest) {
    return new VariableRestorer(kernel, repository, settings.timeout(), fatal, manifest);
  }
}
