package dev.langchain4j.sandbox.internal.registry;

import static java.util.Objects.requireNonNull;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.artifacts.SandboxArtifacts;
import dev.langchain4j.sandbox.internal.checkpoint.Checkpoints;
import dev.langchain4j.sandbox.internal.coordination.DeletionFence;
import dev.langchain4j.sandbox.internal.files.WorkspaceAccess;
import dev.langchain4j.sandbox.internal.files.WorkspaceFiles;
import dev.langchain4j.sandbox.internal.journal.JournalWriter;
import dev.langchain4j.sandbox.internal.kernel.Access;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.slot.PendingNotes;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.slot.Slot;
import dev.langchain4j.sandbox.internal.slot.StartRecord;
import dev.langchain4j.sandbox.internal.telemetry.Attribution;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.journal.Journal;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A {@link Sandbox}: only a key, and the way to its slot. Each use is a {@link SandboxCall}. */
public final class SandboxHandle extends AbstractSandbox implements WorkspaceAccess {
  private static final Logger log = LoggerFactory.getLogger(SandboxHandle.class);

  private final Registry registry;
  private final SandboxKey key;
  private final SandboxKey owner;
  private final @Nullable ChatMemoryId conversation;
  private final Supplier<SandboxSpec> nextSpec;
  private final WorkspaceFiles files;

  /** An owned sandbox keeps its slot, which remembers that it was lost or closed. */
  private final @Nullable Slot ownSlot;

  /** Present if all its calls belong to one request. Otherwise each has a fence of its own. */
  private final @Nullable DeletionFence requestFence;

  /** The AI Service call that it was made for, to which its logs and spans are attributed. */
  private final Optional<UUID> invocation;

  /**
   * {@code owner} is its conversation's key, or its own if it has none. {@code nextSpec} is asked
   * at every start.
   */
  SandboxHandle(
      Registry registry,
      SandboxKey key,
      SandboxKey owner,
      @Nullable ChatMemoryId conversation,
      Supplier<SandboxSpec> nextSpec) {
    this(registry, key, owner, conversation, nextSpec, null, Optional.empty());
  }

  private SandboxHandle(
      Registry registry,
      SandboxKey key,
      SandboxKey owner,
      @Nullable ChatMemoryId conversation,
      Supplier<SandboxSpec> nextSpec,
      @Nullable DeletionFence requestFence,
      Optional<UUID> invocation) {
    this.registry = registry;
    this.key = key;
    this.owner = owner;
    this.conversation = conversation;
    this.nextSpec = nextSpec;
    this.requestFence = requestFence;
    this.invocation = invocation;
    files =
        new WorkspaceFiles(
            this,
            this::spec,
            () -> Optional.of(journalWriter()),
            path -> artifacts().afterWrite(path));
    ownSlot = key.scope() == SandboxKey.Scope.OWNED ? registry.slots().newSlot(key) : null;
  }

  /** The same conversation or run, on behalf of an AI Service call. */
  public SandboxHandle forInvocation(UUID id) {
    return new SandboxHandle(
        registry, key, owner, conversation, nextSpec, requestFence, Optional.of(id));
  }

  /** The same conversation or run, for a request that any later deletion cancels as a whole. */
  public SandboxHandle forRequest(Instant began) {
    DeletionFence fence = registry.stores().fence(owner, began);
    return new SandboxHandle(registry, key, owner, conversation, nextSpec, fence, invocation);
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

  /** For a call that begins now, or for the handle's request. */
  public DeletionFence fence() {
    return fenceSince(Instant.now());
  }

  private DeletionFence fenceSince(Instant began) {
    return requestFence != null ? requestFence : registry.stores().fence(owner, began);
  }

  /** A run's cells go to its conversation's journal, if it has one. */
  private SandboxKey journalKey() {
    return key.scope() == SandboxKey.Scope.RUN ? owner : key;
  }

  public JournalWriter journalWriter() {
    return journalWriter(fence());
  }

  JournalWriter journalWriter(DeletionFence fence) {
    return registry.stores().journals().writer(journalKey(), fence);
  }

  /** Lets a deletion find what is stored for it, by its conversation and by this metadata. */
  void index(Map<String, String> metadata, DeletionFence fence) throws IOException {
    registry.stores().index(owner, journalKey(), metadata, fence);
  }

  /** As {@link #index}, for a call that goes on without the store. */
  public void tryToIndex(Map<String, String> metadata, DeletionFence fence) {
    try {
      index(metadata, fence);
    } catch (IOException e) {
      log.warn(
          "{} cannot be deleted by its metadata until it is used again: {}", key, e.toString());
    }
  }

  SandboxSpec nextSpec() {
    return nextSpec.get();
  }

  /** The spec of the live sandbox, or else the one that the next start would use. */
  @Override
  public SandboxSpec spec() {
    return slot().flatMap(Slot::kernel).map(kernel -> kernel.info().spec()).orElseGet(nextSpec);
  }

  /** For a log line. It asks no function of the application's, so it knows only a live sandbox. */
  public Attribution attribution(Optional<UUID> caller) {
    return slot()
        .flatMap(Slot::kernel)
        .map(kernel -> kernel.info().attribution(caller))
        .orElse(Attribution.ofCall(caller));
  }

  /**
   * With a lazy start this waits for the runtime. Listeners hear of a failure as of any start's.
   */
  @Override
  public Capabilities capabilities() {
    try {
      return registry.capabilities();
    } catch (SandboxException e) {
      registry
          .listener()
          .onStartFailure(
              new StartRecord(Optional.empty(), conversation(), nextSpec().metadata(), invocation),
              e);
      throw e;
    }
  }

  private Optional<Slot> slot() {
    return ownSlot != null ? Optional.of(ownSlot) : registry.slots().find(key);
  }

  SandboxCall begin() {
    return begin(fence(), invocation);
  }

  private SandboxCall begin(DeletionFence fence, Optional<UUID> caller) {
    return new SandboxCall(this, fence, registry.slots().lease(key, ownSlot), caller);
  }

  @Override
  public Execution run(Cell cell) {
    return run(cell, CellOrigin.APPLICATION);
  }

  public Execution run(Cell cell, CellOrigin origin) {
    DeletionFence fence = fence(); // The check may wait for the runtime.
    check(cell);
    SandboxListener listener = registry.listener().and(cell.listener());
    Execution execution;
    SandboxException ended = null;
    try (SandboxCall call =
        begin(fence, Optional.ofNullable(origin.invocationId()).or(() -> invocation))) {
      call.lease().awaitTurnToRun();
      execution = call.runCell(cell, origin, listener);
      if (execution.status() == Execution.Status.LOST) {
        ended = call.lease().endFailure();
      }
    }
    listener.onExecution(execution);
    if (ended != null && (ownSlot != null || ended.reason() == Reason.CLOSED)) {
      throw ended;
    }
    return execution;
  }

  @Override
  Optional<Outcome> query(Task.Kind kind, String name, String json) {
    try (SandboxCall call = begin()) {
      call.lease().awaitTurnToRun();
      return call.query(kind, name, json);
    }
  }

  @Override
  public <T> Optional<T> use(Purpose purpose, Transfer<T> transfer) throws IOException {
    try (SandboxCall call = begin()) {
      return call.transfer(purpose, transfer);
    }
  }

  /** Starts its sandbox in the background, if there is room. */
  public void startEarly() {
    if (slot().filter(Slot::isOccupied).isEmpty()) {
      registry.earlyStarts().start(this);
    }
  }

  /** Whether another instance may have made its sandbox. */
  boolean isShared() {
    return ownSlot == null && registry.attachable();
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
    try (SandboxCall call = begin()) {
      return call.start(Access.READ).interruptOthers();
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
    try (SandboxCall call = begin()) {
      call.fence().check();
      Optional<String> waiting = Optional.empty();
      if (!call.isLive()) {
        tryToIndex(nextSpec().metadata(), call.fence());
        waiting = registry.attachments().hold(key, call::storedFiles, name, content);
        if (call.fence().isClosed()) {
          registry.attachments().erase(key);
        }
        call.fence().check();
      }
      if (waiting.isEmpty()) {
        waiting = registry.attachments().write(key, files, name, content);
      }
      return waiting;
    }
  }

  @Override
  public SandboxArtifacts artifacts() {
    return registry.stores().artifacts().of(key, owner, files, this::fenceSince);
  }

  @Override
  public Journal journal() {
    return registry
        .stores()
        .journals()
        .reader(journalKey(), conversation, files::read, () -> registry.open(nextSpec.get()));
  }

  @Override
  public void reset() {
    reset(false);
  }

  /** A model that asked for the reset need not be told of it. */
  public void reset(boolean byModel) {
    Slot slot;
    try (SandboxCall call = begin()) {
      slot = call.slot();
      call.lease().awaitTurn();
      call.fence().check();
      if (isShared()) {
        call.start(Access.READ); // Another instance may have made one, and it must end too.
      }
      slot.awaitTeardown();
      registry.stores().eraseState(key);
      slot.reset();
      if (byModel) {
        slot.forget();
      }
    }
    slot.awaitTeardown();
  }

  /** Gives the target a copy of this conversation's state, after the cells that came before. */
  void forkInto(SandboxHandle target) {
    Stores stores = registry.stores();
    Checkpoints checkpoints =
        stores
            .checkpointsFor(key)
            .orElseThrow(
                () ->
                    new SandboxException(Reason.UNSUPPORTED, "This needs a store on the registry"));
    DeletionFence fence = target.fence();
    fence.check();
    if (key.equals(target.key) || target.hasState()) {
      throw new IllegalArgumentException(
          "The conversation to fork into has state of its own. Use a new id, or delete it first");
    }
    try (SandboxCall call = begin()) {
      call.lease().awaitTurn();
      if (call.liveKernel().filter(kernel -> !kernel.flush()).isPresent()) {
        throw new SandboxException(
            Reason.IO, "The conversation's state could not be saved; the log says why");
      }
      call.slot().awaitTeardown();
    }
    Failures.run("index a fork", () -> target.index(target.nextSpec().metadata(), fence));
    fence.write(
        () -> {
          checkpoints.copy(key, target.key);
          stores.artifacts().copy(key, target.key);
        },
        () -> registry.delete(requireNonNull(target.conversation)));
    fence.check();
  }

  private boolean hasState() {
    try (SandboxCall call = begin()) {
      return call.liveKernel().isPresent() || call.storedFiles().isPresent();
    }
  }

  /** What the model has not been told: losses that the application saw first, and uploads. */
  public List<Note> takeNews(boolean previews) {
    PendingNotes pending = slot().map(Slot::pending).orElse(null);
    if (pending == null || pending.isEmpty()) {
      return List.of();
    }
    List<Note> news = new ArrayList<>(pending.takeForModel());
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
