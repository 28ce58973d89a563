package dev.langchain4j.sandbox.internal.tools;

import static java.util.Objects.requireNonNull;

import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.internal.lifecycle.Listeners;
import dev.langchain4j.sandbox.internal.lifecycle.SandboxHandle;
import dev.langchain4j.sandbox.internal.lifecycle.SandboxKey;
import dev.langchain4j.sandbox.internal.registry.Registry;
import dev.langchain4j.sandbox.store.ApprovalStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the calls that ask and the people who decide share: the requests, and who waits for each.
 */
final class Requests {
  /** Wakes a waiting call whose request this instance failed to claim. */
  static final Answer UNDECIDED = Answer.saying("undecided");

  final RequestBook blocking;
  final Map<String, Waiter> waiters = new ConcurrentHashMap<>();

  private final Registry registry;
  private final InterpreterConfig config;
  private final @Nullable RequestBook durable;
  private final AtomicReference<Instant> nextCleanUp = new AtomicReference<>(Instant.MIN);

  /** A tool call that is still there to take the outcome itself. A Java tool's has no context. */
  record Waiter(
      SandboxHandle sandbox,
      Cell cell,
      @Nullable InvocationContext context,
      UUID invocation,
      CompletableFuture<Answer> answer) {}

  Requests(Registry registry, InterpreterConfig config) {
    this.registry = registry;
    this.config = config;
    blocking = new RequestBook(new MemoryApprovalStore(), registry);
    ApprovalStore store =
        config.approvalStore != null ? config.approvalStore : registry.approvalStore();
    if (store == null) {
      durable = null;
    } else {
      durable = new RequestBook(store, registry);
      registry.watch(store, durable::removeAllOf, () -> {});
    }
  }

  RequestBook bookFor(SandboxKey key) {
    return durable != null && key.scope() != SandboxKey.Scope.RUN && key.digest() != null
        ? durable
        : blocking;
  }

  Stream<RequestBook> books() {
    return durable == null ? Stream.of(blocking) : Stream.of(blocking, durable);
  }

  List<StoredRequest> current(RequestBook book, String group) {
    return book.untold(group).stream().map(request -> expireIfDue(book, request)).toList();
  }

  StoredRequest expireIfDue(RequestBook book, StoredRequest request) {
    if (request.state() != ApprovalRequest.State.PENDING
        || registry.config().clock.instant().isBefore(request.expiresAt())) {
      return request;
    }
    refuse(book, request, "EXPIRED", "");
    return book.find(request.id()).orElse(request);
  }

  boolean refuse(RequestBook book, StoredRequest request, String decision, String reason) {
    if (!book.claim(request.id(), decision, reason)) {
      return false;
    }
    boolean denied = decision.equals("DENIED");
    Listeners.guarded(
        "Recording a decision",
        () ->
            sandboxOf(request)
                .ifPresent(
                    sandbox ->
                        record(sandbox, request.cell(), denied ? "denied: " + reason : "expired")));
    tell(request.id(), denied ? Answer.denied(reason) : ApprovalText.EXPIRED);
    return true;
  }

  void record(SandboxHandle sandbox, Cell cell, String decision) {
    registry.settings().recorder().decided(sandbox.owner(), cell, decision);
  }

  void tell(String id, Answer answer) {
    Optional.ofNullable(waiters.get(id)).ifPresent(waiter -> waiter.answer().complete(answer));
  }

  Optional<SandboxHandle> sandboxOf(StoredRequest request) {
    Waiter waiter = waiters.get(request.id());
    if (waiter != null) {
      return Optional.of(waiter.sandbox());
    }
    if (request.json().path("scope").asText().equals(SandboxKey.Scope.CONVERSATION.name())) {
      return request
          .conversation()
          .map(
              id ->
                  registry.conversation(
                      id, request.json().path("agent").asText(), request.metadata()));
    }
    return Optional.ofNullable(config.shared)
        .filter(shared -> RequestBook.groupOf(request.id()).equals(shared.owner().key().digest()));
  }

  void cleanUpNowAndThen() {
    Instant now = registry.config().clock.instant();
    Instant due = requireNonNull(nextCleanUp.get());
    RequestBook book = durable;
    if (book != null
        && now.isAfter(due)
        && nextCleanUp.compareAndSet(due, now.plus(Duration.ofHours(1)))) {
      registry
          .settings()
          .background()
          .execute(() -> Listeners.guarded("Removing old approval requests", book::removeOld));
    }
  }
}
