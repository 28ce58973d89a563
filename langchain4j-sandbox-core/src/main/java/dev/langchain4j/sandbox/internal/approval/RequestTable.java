package dev.langchain4j.sandbox.internal.approval;

import static java.util.Objects.requireNonNull;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.approval.ApprovalRequest.State;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.coordination.MemoryRecordStore;
import dev.langchain4j.sandbox.internal.registry.Deletion;
import dev.langchain4j.sandbox.internal.registry.Registry;
import dev.langchain4j.sandbox.internal.registry.SandboxHandle;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.sandbox.store.RecordStore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An interpreter's requests, and the calls that wait for them. A request is <i>blocking</i> if it
 * lives in memory only while its call waits, and <i>durable</i> if it is stored and can be approved
 * after that call has gone. This class finds them, and ends those that are denied or expire.
 */
final class RequestTable {
  static final String DELETED = NoteKind.CONVERSATION_DELETED.with().text();

  private final Registry registry;
  private final @Nullable SandboxHandle shared;
  private final ApprovalRepository blocking;
  private final Optional<ApprovalRepository> durable;
  private final Map<String, Waiter> waiters = new ConcurrentHashMap<>();

  /** {@code ownStore} takes the place of the registry's. */
  RequestTable(Registry registry, @Nullable RecordStore ownStore, @Nullable SandboxHandle shared) {
    this.registry = registry;
    this.shared = shared;
    blocking = new ApprovalRepository(new MemoryRecordStore(Integer.MAX_VALUE), registry);
    Optional<RecordStore> store = Optional.ofNullable(ownStore).or(registry::approvalStore);
    durable = store.map(records -> new ApprovalRepository(records, registry));
    store.ifPresent(records -> followDeletions(registry, records));
  }

  static void followDeletions(Registry registry, RecordStore records) {
    registry.watch(records, new ApprovalRepository(records, registry)::removeAllOf, () -> {});
  }

  ApprovalRepository blocking() {
    return blocking;
  }

  boolean isBlocking(ApprovalRepository repository) {
    return repository.equals(blocking);
  }

  void addWaiter(String id, Waiter waiter) {
    waiters.put(id, waiter);
  }

  void removeWaiter(String id) {
    waiters.remove(id);
  }

  @Nullable Waiter waiterOf(String id) {
    return waiters.get(id);
  }

  void removeOldNowAndThen() {
    durable.ifPresent(ApprovalRepository::removeOldNowAndThen);
  }

  static void record(SandboxHandle sandbox, String subject, String decision) {
    sandbox.journalWriter().record(JournalEntry.Kind.APPROVAL, subject, decision);
  }

  Optional<ApprovalRepository> durableFor(SandboxKey key) {
    return durable.filter(stored -> key.scope() != SandboxKey.Scope.RUN && key.digest() != null);
  }

  /** Approving it later would bring a deleted conversation's sandbox and journal back. */
  void withdraw(String id, Deletion deletion) {
    blocking
        .find(id)
        .filter(
            request ->
                deletion.covers(request.metadata())
                    || request.conversation().filter(deletion::covers).isPresent())
        .ifPresent(request -> refuse(blocking, request, State.DENIED, DELETED));
  }

  /** Ends a request if it is a blocking one. */
  void expire(String id) {
    blocking.find(id).ifPresent(request -> refuse(blocking, request, State.EXPIRED, ""));
  }

  /** An AI Service call that has ended can no longer take its code's result. */
  void abandon(UUID invocation) {
    waiters.forEach(
        (id, waiter) -> {
          if (waiter.call().invocationId().equals(invocation)) {
            expire(id);
          }
        });
  }

  /** Returns false if someone else has decided it. */
  boolean refuse(ApprovalRepository repository, StoredRequest request, State state, String reason) {
    if (!repository.claim(request.id(), state.name(), reason)) {
      return false;
    }
    boolean denied = state == State.DENIED;
    Waiter waiter = waiters.get(request.id());
    String subject = waiter != null ? waiter.action().subject() : request.code();
    String decision = denied ? "denied: " + reason : "expired";
    Threads.guarded(
        "Recording a decision",
        () -> sandboxOf(request).ifPresent(sandbox -> record(sandbox, subject, decision)));
    if (waiter != null) {
      Note why = denied ? NoteKind.DENIED.with(reason) : NoteKind.EXPIRED.with();
      waiter.answer().complete(Optional.of(waiter.action().refused(why)));
    }
    return true;
  }

  StoredRequest expireIfDue(ApprovalRepository repository, StoredRequest request) {
    if (request.state() != State.PENDING
        || registry.config().clock.instant().isBefore(request.expiresAt())) {
      return request;
    }
    refuse(repository, request, State.EXPIRED, "");
    return repository.find(request.id()).orElse(request);
  }

  Optional<SandboxHandle> sandboxOf(StoredRequest request) {
    Waiter waiter = waiters.get(request.id());
    if (waiter != null) {
      return Optional.of(waiter.sandbox());
    }
    if (request.scope() == SandboxKey.Scope.CONVERSATION) {
      return request
          .conversation()
          .map(id -> registry.conversation(id, request.agent(), request.metadata()));
    }
    return Optional.ofNullable(shared)
        .filter(shared -> ApprovalRecords.groupOf(request.id()).equals(shared.key().digest()));
  }

  /** The requests of a shared sandbox are in one group, whoever made them. */
  List<StoredRequest> untold(
      ApprovalRepository repository, SandboxKey key, Optional<ChatMemoryId> conversation) {
    return repository.untold(requireNonNull(key.digest())).stream()
        .map(request -> expireIfDue(repository, request))
        .filter(request -> shared == null || request.conversation().equals(conversation))
        .toList();
  }

  /** The notes on requests that ended while no call waited for them. Each is given once. */
  List<Note> takeOutcomes(SandboxKey key, Optional<ChatMemoryId> conversation) {
    ApprovalRepository stored = durableFor(key).orElse(null);
    if (stored == null) {
      return List.of();
    }
    List<Note> notes = new ArrayList<>();
    for (StoredRequest request : untold(stored, key, conversation)) {
      if (!request.isOpen() && !waiters.containsKey(request.id()) && stored.markTold(request)) {
        notes.add(
            NoteKind.EARLIER_REQUEST_ENDED.with(Text.line(request.code(), 80), request.fate()));
      }
    }
    return notes;
  }

  private Stream<ApprovalRepository> repositories() {
    return Stream.concat(Stream.of(blocking), durable.stream());
  }

  List<ApprovalRequest> pending() {
    removeOldNowAndThen();
    return repositories()
        .<ApprovalRequest>flatMap(all -> all.untold().map(request -> expireIfDue(all, request)))
        .filter(request -> request.state() == State.PENDING)
        .sorted(Comparator.comparing(ApprovalRequest::requestedAt))
        .toList();
  }

  Optional<ApprovalRequest> find(String id) {
    return repositories()
        .<ApprovalRequest>flatMap(
            all -> all.find(id).map(request -> expireIfDue(all, request)).stream())
        .findFirst();
  }

  ApprovalRepository repositoryOf(String id) {
    return blocking.find(id).isPresent() ? blocking : durable.orElse(blocking);
  }
}
