package dev.langchain4j.sandbox.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.internal.checkpoint.SetupFileNotStoredException;
import dev.langchain4j.sandbox.internal.coordination.ConversationLock;
import dev.langchain4j.sandbox.internal.coordination.DeletionFence;
import dev.langchain4j.sandbox.internal.files.WorkspaceAccess;
import dev.langchain4j.sandbox.internal.files.WorkspaceFiles;
import dev.langchain4j.sandbox.internal.journal.JournalWriter;
import dev.langchain4j.sandbox.internal.kernel.Access;
import dev.langchain4j.sandbox.internal.kernel.CellRun;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.kernel.TaskRecord;
import dev.langchain4j.sandbox.internal.kernel.TaskResult;
import dev.langchain4j.sandbox.internal.kernel.TaskRun;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.slot.Slot;
import dev.langchain4j.sandbox.internal.slot.SlotLease;
import dev.langchain4j.sandbox.internal.telemetry.Attribution;
import dev.langchain4j.sandbox.internal.telemetry.Span;
import dev.langchain4j.sandbox.internal.telemetry.TraceContext;
import dev.langchain4j.sandbox.internal.telemetry.Tracer;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * One call on a {@link SandboxHandle}: its lease on the slot, its admission to a kernel that is up
 * to date, and its fence against a deletion. It belongs to the calling thread.
 */
final class SandboxCall implements AutoCloseable {
  /** A new kernel always admits one call, so only other calls on this instance can use these up. */
  private static final int MAX_STARTS = 5;

  private final SandboxHandle sandbox;
  private final Registry registry;
  private final SandboxKey key;
  private final DeletionFence fence;
  private final SlotLease lease;
  private final Optional<UUID> invocation;
  private final Tracer tracer;

  /** Puts the call's spans under its request's, whichever thread the AI Service has chosen. */
  private final TraceContext.Scope requestScope;

  SandboxCall(
      SandboxHandle sandbox, DeletionFence fence, SlotLease lease, Optional<UUID> invocation) {
    this.invocation = invocation;
    this.sandbox = sandbox;
    this.fence = fence;
    this.lease = lease;
    registry = sandbox.registry();
    key = sandbox.key();
    tracer = registry.config().tracer;
    requestScope = invocation.map(tracer::contextOf).orElse(TraceContext.NONE).enter();
  }

  SlotLease lease() {
    return lease;
  }

  Slot slot() {
    return lease.slot();
  }

  DeletionFence fence() {
    return fence;
  }

  /** A kernel that is up to date, started if need be. */
  Kernel start(Access access) {
    for (int attempt = 0; attempt < MAX_STARTS; attempt++) {
      Optional<Kernel> kernel = tryStart(access);
      if (kernel.isPresent()) {
        return kernel.get();
      }
    }
    throw ConversationLock.busy();
  }

  /** Empty if the slot's kernel was out of date, and has been ended. */
  private Optional<Kernel> tryStart(Access access) {
    slot().checkUsable();
    if (access != Access.READ) {
      fence.check();
    }
    Optional<Kernel> kernel = lease.start(starter(Optional.empty()), access);
    if (access != Access.READ) {
      fence.check();
    }
    kernel.ifPresent(
        live -> registry.attachments().deliver(key, sandbox.files(), live, slot().pending()));
    return kernel;
  }

  /** Starts a kernel that no call has asked for yet, unless the slot has one. */
  void startEarly(Reservation reservation) {
    // Taking the conversation from another instance would end its sandbox there, perhaps in vain.
    boolean elsewhere =
        !sandbox.isShared()
            && registry
                .stores()
                .checkpointsFor(key)
                .filter(all -> all.isElsewhere(key))
                .isPresent();
    if (!elsewhere
        && lease.startEarly(starter(Optional.of(reservation)))
        && registry.attachments().anyWaiting(key)) {
      tryStart(Access.READ);
    }
  }

  private KernelStarter starter(Optional<Reservation> reservation) {
    return new KernelStarter(sandbox, slot(), fence, invocation, reservation);
  }

  /**
   * The kernel that has the conversation's state, for a call that changes nothing. It starts one
   * only for attachments that wait, so a read does not take a conversation from another instance.
   */
  Optional<Kernel> liveKernel() {
    Optional<Kernel> live = isLive() ? tryStart(Access.READ) : Optional.empty();
    return live.isEmpty() && registry.attachments().anyWaiting(key)
        ? Optional.of(start(Access.READ))
        : live;
  }

  boolean isLive() {
    slot().checkUsable();
    return slot().isOccupied() || (sandbox.isShared() && registry.isLive(key));
  }

  boolean couldHoldState() {
    return isLive() || storedFiles().isPresent() || hasSetup();
  }

  private boolean hasSetup() {
    return !sandbox.nextSpec().setup().isEmpty();
  }

  Optional<Workspace> storedFiles() {
    return registry
        .stores()
        .checkpointsFor(key)
        .flatMap(
            checkpoints -> {
              slot().awaitTeardown(); // The last kernel may still be saving.
              return checkpoints.storedFiles(key);
            });
  }

  /** Runs a cell during this call's turn. */
  Execution runCell(Cell cell, CellOrigin origin, SandboxListener listener) {
    Kernel kernel = start(Access.CELL);
    try (Span span = tracer.start(Tracer.Operation.CELL)) {
      Attribution whose = kernel.info().attribution(invocation);
      span.attribute(whose);
      span.language(cell.language());
      Optional.ofNullable(origin.tools()).ifPresent(tools -> tools.begin(whose));
      try {
        Execution execution = runCell(kernel, cell, origin, listener);
        span.execution(execution);
        return execution;
      } catch (RuntimeException e) {
        span.fail(e);
        throw e;
      }
    }
  }

  private Execution runCell(Kernel kernel, Cell cell, CellOrigin origin, SandboxListener listener) {
    JournalWriter journal = sandbox.journalWriter(fence);
    Slot slot = lease.slot();
    CellRun run =
        new CellRun(registry.cellSettings(), kernel.info(), cell, origin.invocationId(), listener);
    kernel.beforeCell(run.info().language());
    List<Note> losses = slot.takeLosses();
    journal.recordBegin(run.info(), origin.approval());
    TaskResult result = lease.run(run.task(origin.tools()));
    losses.addAll(result.processLosses());
    if (result.loss() != null) {
      losses.addAll(slot.takeLosses());
    }
    if (origin.invocationId() == null) {
      run.idleCpuNote(result.outcome()).ifPresent(slot.pending()::addForModel);
      losses.forEach(slot.pending()::addForModel);
    }
    boolean first = lease.takeFirstCell();
    boolean runScope = key.scope() == SandboxKey.Scope.RUN;
    Execution execution =
        run.finish(
            result,
            losses,
            first,
            first && runScope ? List.of(NoteKind.RUN_SCOPE.with()) : lease.admission().warnings(),
            runScope
                ? WorkspaceFiles.copiesOf(
                    result.outcome(), kernel.workspace(), kernel.info().spec().outputBytes())
                : sandbox.files().changesOf(result.outcome()));
    journal.recordExecution(execution, origin.approval());
    if (!fence.isClosed()) {
      sandbox.artifacts().afterCell(execution, fence);
    }
    kernel.afterCell();
    return execution;
  }

  /** Reads, lists or sets variables, during this call's turn. Empty if there can be none. */
  Optional<Outcome> query(Task.Kind kind, String name, String json) {
    boolean set = kind == Task.Kind.SET_VARIABLE;
    if (!set && !couldHoldState()) {
      return Optional.empty();
    }
    Duration timeout = start(set ? Access.CHANGE : Access.READ).info().spec().timeout();
    TaskResult result = lease.run(new TaskRun(TaskRecord.python(kind, name, json, timeout)));
    result.processLosses().forEach(slot().pending()::addForNextCell);
    if (result.loss() != null) {
      throw lease.endFailure();
    }
    if (set && result.outcome().status() == Execution.Status.OK) {
      byte[] content = json.getBytes(UTF_8);
      sandbox
          .journalWriter(fence)
          .recordInput(JournalEntry.Kind.VARIABLE, name, content.length, content);
    }
    return Optional.of(result.outcome());
  }

  /** See {@link WorkspaceAccess#use}. */
  <T> Optional<T> transfer(WorkspaceAccess.Purpose purpose, WorkspaceAccess.Transfer<T> transfer)
      throws IOException {
    try {
      Workspace workspace = workspaceFor(purpose).orElse(null);
      if (workspace == null) {
        return Optional.empty();
      }
      T result = transfer.apply(workspace, slot().pending());
      if (purpose == WorkspaceAccess.Purpose.WRITE || purpose == WorkspaceAccess.Purpose.DELETE) {
        fence.check();
        lease.admission().confirm();
      }
      return Optional.of(result);
    } catch (SetupFileNotStoredException e) {
      return Optional.of(transfer.apply(start(Access.READ).workspace(), slot().pending()));
    } catch (SandboxException e) {
      if (e.reason() == Reason.LOST) {
        slot().checkUsable(); // If it was closed, that is the better reason.
      }
      throw e;
    }
  }

  private Optional<Workspace> workspaceFor(WorkspaceAccess.Purpose purpose) {
    return switch (purpose) {
      case WRITE -> Optional.of(start(Access.CHANGE).workspace());
      case DELETE ->
          couldHoldState() || registry.attachments().anyWaiting(key)
              ? Optional.of(start(Access.CHANGE).workspace())
              : Optional.empty();
      case READ ->
          liveKernel()
              .map(Kernel::workspace)
              .or(this::storedFiles)
              .or(
                  () ->
                      hasSetup() ? Optional.of(start(Access.READ).workspace()) : Optional.empty());
      case PEEK -> slot().kernel().map(Kernel::workspace);
    };
  }

  @Override
  public void close() {
    try (requestScope) {
      lease.close();
    }
  }
}
