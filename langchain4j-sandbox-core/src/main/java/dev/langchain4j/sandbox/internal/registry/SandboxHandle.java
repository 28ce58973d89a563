package dev.langchain4j.sandbox.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.artifacts.SandboxArtifacts;
import dev.langchain4j.sandbox.internal.checkpoint.SetupFileNotStoredException;
import dev.langchain4j.sandbox.internal.files.WorkspaceAccess;
import dev.langchain4j.sandbox.internal.files.WorkspaceFiles;
import dev.langchain4j.sandbox.internal.journal.JournalWriter;
import dev.langchain4j.sandbox.internal.kernel.CellRun;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.kernel.TaskRecord;
import dev.langchain4j.sandbox.internal.kernel.TaskResult;
import dev.langchain4j.sandbox.internal.kernel.TaskRun;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.slot.Slot;
import dev.langchain4j.sandbox.internal.slot.SlotLease;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.journal.Journal;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A {@link Sandbox}: only a key, and the way to its slot. Each call takes a lease on that. */
public final class SandboxHandle extends AbstractSandbox implements WorkspaceAccess {
  private final Registry registry;
  private final SandboxKey key;
  private final SandboxKey journalKey;
  private final @Nullable ChatMemoryId conversation;
  private final Supplier<SandboxSpec> nextSpec;
  private final JournalWriter journal;
  private final WorkspaceFiles files;

  /** An owned sandbox keeps its slot, which remembers that it was lost or closed. */
  private final @Nullable Slot ownSlot;

  /**
   * A run's {@code journalKey} is its conversation's, if it has one. {@code nextSpec} is asked at
   * every start.
   */
  SandboxHandle(
      Registry registry,
      SandboxKey key,
      SandboxKey journalKey,
      @Nullable ChatMemoryId conversation,
      Supplier<SandboxSpec> nextSpec) {
    super(registry.capabilities());
    this.registry = registry;
    this.key = key;
    this.journalKey = journalKey;
    this.conversation = conversation;
    this.nextSpec = nextSpec;
    journal = registry.stores().journals().writer(journalKey);
    files = new WorkspaceFiles(this, this::spec, Optional.of(journal));
    ownSlot = key.scope() == SandboxKey.Scope.OWNED ? registry.slots().newSlot(key) : null;
  }

  public Registry registry() {
    return registry;
  }

  public SandboxKey key() {
    return key;
  }

  public Optional<ChatMemoryId> conversation() {
    return Optional.ofNullable(conversation);
  }

  public JournalWriter journalWriter() {
    return journal;
  }

  /** The spec of the live sandbox, or else the one that the next start would use. */
  @Override
  public SandboxSpec spec() {
    return slot().flatMap(Slot::kernel).map(kernel -> kernel.info().spec()).orElseGet(nextSpec);
  }

  private Optional<Slot> slot() {
    return ownSlot != null ? Optional.of(ownSlot) : registry.slots().find(key);
  }

  private SlotLease lease() {
    return registry.slots().lease(key, ownSlot);
  }

  private Kernel start(SlotLease lease) {
    Kernel kernel = lease.start(new KernelStarter(this, lease.slot(), nextSpec));
    registry.attachments().deliver(key, files, kernel, lease.slot().pending());
    return kernel;
  }

  @Override
  public Execution run(Cell cell) {
    return run(cell, CellOrigin.APPLICATION);
  }

  public Execution run(Cell cell, CellOrigin origin) {
    check(cell);
    SandboxListener listener = registry.listener().and(cell.listener());
    Execution execution;
    SandboxException ended = null;
    try (SlotLease lease = lease()) {
      lease.awaitTurnToRun();
      execution = runInTurn(lease, cell, origin, listener);
      if (execution.status() == Execution.Status.LOST) {
        ended = lease.endFailure();
      }
    }
    listener.onExecution(execution);
    if (ended != null && (ownSlot != null || ended.reason() == Reason.CLOSED)) {
      throw ended;
    }
    return execution;
  }

  private Execution runInTurn(
      SlotLease lease, Cell cell, CellOrigin origin, SandboxListener listener) {
    Kernel kernel = start(lease);
    Slot slot = lease.slot();
    CellRun run =
        new CellRun(registry.cellSettings(), kernel.info(), cell, origin.invocationId(), listener);
    kernel.beforeCell(run.info().language());
    List<Note> losses = new ArrayList<>(slot.takeLosses());
    journal.recordBegin(run.info(), origin.approval());
    TaskResult result = lease.run(run.task(origin.tools()));
    losses.addAll(result.processLosses());
    if (result.loss() != null) {
      losses.addAll(slot.takeLosses());
    }
    if (origin.invocationId() == null) {
      losses.forEach(slot.pending()::addForModel);
    }
    boolean first = lease.takeFirstCell();
    boolean runScope = key.scope() == SandboxKey.Scope.RUN;
    Execution execution =
        run.finish(
            result,
            losses,
            first,
            first && runScope ? List.of(NoteKind.RUN_SCOPE.with()) : List.of(),
            runScope
                ? WorkspaceFiles.copiesOf(
                    result.outcome(), kernel.workspace(), kernel.info().spec().outputBytes())
                : files.changesOf(result.outcome()));
    journal.recordExecution(execution, origin.approval());
    artifacts().afterCell(execution);
    kernel.afterCell();
    return execution;
  }

  @Override
  Optional<Outcome> query(Task.Kind kind, String name, String json) {
    boolean set = kind == Task.Kind.SET_VARIABLE;
    try (SlotLease lease = lease()) {
      lease.awaitTurnToRun();
      if (!set && !couldHoldState(lease.slot())) {
        return Optional.empty();
      }
      Duration timeout = start(lease).info().spec().timeout();
      TaskResult result = lease.run(new TaskRun(TaskRecord.python(kind, name, json, timeout)));
      result.processLosses().forEach(lease.slot().pending()::addForNextCell);
      if (result.loss() != null) {
        throw lease.endFailure();
      }
      if (set && result.outcome().status() == Execution.Status.OK) {
        byte[] content = json.getBytes(UTF_8);
        journal.recordInput(JournalEntry.Kind.VARIABLE, name, content.length, content);
      }
      return Optional.of(result.outcome());
    }
  }

  @Override
  public <T> Optional<T> use(Purpose purpose, Transfer<T> transfer) throws IOException {
    try (SlotLease lease = lease()) {
      try {
        Workspace workspace = workspaceFor(purpose, lease).orElse(null);
        return workspace == null
            ? Optional.empty()
            : Optional.of(transfer.apply(workspace, lease.slot().pending()));
      } catch (SetupFileNotStoredException e) {
        return Optional.of(transfer.apply(start(lease).workspace(), lease.slot().pending()));
      } catch (SandboxException e) {
        if (e.reason() == Reason.LOST) {
          lease.slot().checkUsable(); // If it was closed, that is the better reason.
        }
        throw e;
      }
    }
  }

  private Optional<Workspace> workspaceFor(Purpose purpose, SlotLease lease) {
    Slot slot = lease.slot();
    Supplier<Optional<Workspace>> started = () -> Optional.of(start(lease).workspace());
    return switch (purpose) {
      case WRITE -> started.get();
      case DELETE ->
          couldHoldState(slot) || registry.attachments().anyWaiting(key)
              ? started.get()
              : Optional.empty();
      case READ ->
          isLive(slot) || registry.attachments().anyWaiting(key)
              ? started.get()
              : storedFiles(slot).or(() -> hasSetup() ? started.get() : Optional.empty());
      case PEEK -> slot.kernel().map(Kernel::workspace);
    };
  }

  private boolean couldHoldState(Slot slot) {
    return isLive(slot) || storedFiles(slot).isPresent() || hasSetup();
  }

  private boolean hasSetup() {
    return !nextSpec.get().setup().isEmpty();
  }

  private boolean isLive(Slot slot) {
    slot.checkUsable();
    return slot.isOccupied() || (isShared() && registry.isLive(key));
  }

  /** Whether another instance may have made its sandbox. */
  private boolean isShared() {
    return ownSlot == null && registry.capabilities().attachable();
  }

  private Optional<Workspace> storedFiles(Slot slot) {
    return registry
        .stores()
        .checkpointsFor(key)
        .flatMap(
            checkpoints -> {
              slot.awaitTeardown(); // The last kernel may still be saving.
              return checkpoints.storedFiles(key);
            });
  }

  @Override
  public boolean interrupt() {
    return (isShared() && interruptOthers())
        || slot().filter(slot -> slot.turns().interrupt()).isPresent();
  }

  /** Attaches if it must, but starts no sandbox. */
  private boolean interruptOthers() {
    Optional<Slot> occupied = slot().filter(Slot::isOccupied);
    if (occupied.isPresent() || !registry.isLive(key)) {
      return occupied.flatMap(Slot::kernel).filter(Kernel::interruptOthers).isPresent();
    }
    try (SlotLease lease = lease()) {
      return start(lease).interruptOthers();
    }
  }

  @Override
  public WorkspaceFiles files() {
    return files;
  }

  /**
   * Adds a user's file. With no live sandbox it waits for one, and its path is returned for the
   * caller to announce. If it cannot wait, it is written like any upload, which starts the sandbox.
   */
  public Optional<String> attach(String name, byte[] content) {
    try (SlotLease lease = lease()) {
      Optional<String> waiting =
          isLive(lease.slot())
              ? Optional.empty()
              : registry.attachments().hold(key, () -> storedFiles(lease.slot()), name, content);
      if (waiting.isEmpty()) {
        registry.attachments().write(key, files, name, content);
      }
      return waiting;
    }
  }

  @Override
  public SandboxArtifacts artifacts() {
    SandboxKey owner = conversation == null ? key : registry.keyOf(conversation, "");
    return registry.stores().artifacts().of(key, owner, files);
  }

  @Override
  public Journal journal() {
    return registry
        .stores()
        .journals()
        .reader(journalKey, conversation, files::read, () -> registry.open(nextSpec.get()));
  }

  @Override
  public void reset() {
    reset(false);
  }

  /** A model that asked for the reset need not be told of it. */
  public void reset(boolean byModel) {
    Slot slot;
    try (SlotLease lease = lease()) {
      slot = lease.slot();
      lease.awaitTurn();
      if (isShared()) {
        start(lease); // Another instance may have made one, and it must end too.
      }
      slot.awaitTeardown();
      registry.stores().checkpointsFor(key).ifPresent(checkpoints -> checkpoints.erase(key));
      registry.attachments().erase(key);
      slot.reset();
      if (byModel) {
        slot.forget();
      }
    }
    slot.awaitTeardown();
  }

  /** Waits for the cells that came before, and for an eviction that waited on them. */
  void awaitQuiet() {
    try (SlotLease lease = lease()) {
      lease.awaitTurn();
      lease.slot().awaitTeardown();
    }
  }

  /** Saves a live sandbox now, after the cells that came before. */
  void save() {
    try (SlotLease lease = lease()) {
      lease.awaitTurn();
      lease.slot().awaitTeardown();
      if ((registry.isLive(key) || registry.attachments().anyWaiting(key))
          && !start(lease).flush()) {
        throw new SandboxException(
            Reason.IO, "The conversation's state could not be saved; the log says why");
      }
    }
  }

  /** What the model has not been told: losses that the application saw first, and uploads. */
  public List<Note> takeNews(boolean previews) {
    List<Note> news = new ArrayList<>();
    slot().ifPresent(slot -> news.addAll(slot.pending().takeForModel()));
    news.addAll(files.takeAnnouncements(previews));
    return news;
  }

  @Override
  public void close() {
    if (ownSlot != null) {
      ownSlot.close(EndCause.CLOSED);
      registry.attachments().erase(key);
      ownSlot.awaitTeardown();
    }
  }

  @Override
  public String toString() {
    return "Sandbox[" + key + "]";
  }
}
