package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxFiles;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.internal.files.WorkspaceAccess;
import dev.langchain4j.sandbox.internal.files.WorkspaceFiles;
import dev.langchain4j.sandbox.internal.kernel.CellRun;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.kernel.TaskRecord;
import dev.langchain4j.sandbox.internal.kernel.TaskResult;
import dev.langchain4j.sandbox.internal.kernel.TaskRun;
import dev.langchain4j.sandbox.internal.slot.PendingNotes;
import dev.langchain4j.sandbox.internal.text.ApplicationText;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.journal.Journal;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** What a spec's set-up gets: a bare kernel, with no queue, journal or listeners. */
final class SetupSandbox extends AbstractSandbox implements WorkspaceAccess {
  private final Kernel kernel;
  private final CellRun.Settings settings;
  private final WorkspaceFiles files;
  private final PendingNotes notes;

  /** Kept apart from the slot's, where they would crowd out the user's own uploads. */
  private final PendingNotes setupUploads = new PendingNotes();

  private final Journal journal;

  SetupSandbox(Kernel kernel, CellRun.Settings settings, PendingNotes notes, Journal journal) {
    this.kernel = kernel;
    this.settings = settings;
    this.journal = journal;
    this.notes = notes;
    files = new WorkspaceFiles(this, this::spec, Optional::empty, path -> {});
  }

  @Override
  Capabilities capabilities() {
    return settings.capabilities();
  }

  @Override
  public <T> Optional<T> use(Purpose purpose, Transfer<T> transfer) throws IOException {
    return Optional.of(transfer.apply(kernel.workspace(), setupUploads));
  }

  void setUp() {
    List<SandboxSpec.Setup> steps = spec().setup();
    for (int i = 0; i < steps.size(); i++) {
      try {
        steps.get(i).applyTo(this);
      } catch (RuntimeException e) {
        Failures.throwIfInterrupted();
        throw SetupFailure.of(i + 1, steps.size(), e);
      }
    }
    new ApplicationText(spec(), settings.capabilities()).note().ifPresent(notes::addForModel);
    if (!setupUploads.isEmpty()) {
      notes.addForModel(NoteKind.SETUP_FILES.with(topLevelNames()));
    }
  }

  /** What the set-up left in the workspace. A folder is one name, however many files it has. */
  private List<String> topLevelNames() {
    return files.list(WorkspacePaths.ROOT).stream()
        .map(entry -> entry.isFolder() ? entry.path() + "/" : entry.path())
        .map(path -> path.replaceFirst("(?s)/.*", "/"))
        .distinct()
        .toList();
  }

  @Override
  public Execution run(Cell cell) {
    check(cell);
    CellRun run = new CellRun(settings, kernel.info(), cell, null, new SandboxListener() {});
    TaskResult result = kernel.run(run.task(null)).orThrowIfLost();
    return run.finish(
        result, result.processLosses(), false, List.of(), files.changesOf(result.outcome()));
  }

  @Override
  Optional<Outcome> query(Task.Kind kind, String name, String json) {
    TaskRun task = new TaskRun(TaskRecord.python(kind, name, json, spec().timeout()));
    return Optional.of(kernel.run(task).orThrowIfLost().outcome());
  }

  @Override
  SandboxSpec spec() {
    return kernel.info().spec();
  }

  @Override
  public SandboxFiles files() {
    return files;
  }

  @Override
  public Journal journal() {
    return journal;
  }

  @Override
  public boolean interrupt() {
    return false;
  }

  @Override
  public void reset() {
    throw new SandboxException(Reason.UNSUPPORTED, "A set-up cannot reset its own sandbox");
  }

  @Override
  public void close() {}
}
