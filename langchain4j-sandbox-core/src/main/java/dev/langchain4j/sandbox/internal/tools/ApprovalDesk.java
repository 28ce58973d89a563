package dev.langchain4j.sandbox.internal.tools;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.approval.Approvals;
import dev.langchain4j.sandbox.approval.ToolCall;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.ModelText;
import dev.langchain4j.sandbox.internal.journal.ExecutionJson;
import dev.langchain4j.sandbox.internal.lifecycle.Listeners;
import dev.langchain4j.sandbox.internal.lifecycle.Origin;
import dev.langchain4j.sandbox.internal.lifecycle.SandboxHandle;
import dev.langchain4j.sandbox.internal.lifecycle.SandboxKey;
import dev.langchain4j.sandbox.internal.registry.Registry;
import dev.langchain4j.sandbox.store.ApprovalStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts calls to a person, and takes the decisions. */
public final class ApprovalDesk implements Approvals {
  private static final Logger log = LoggerFactory.getLogger(ApprovalDesk.class);
  private static final int MAX_PENDING = 16;
  private static final String DELETED = "its conversation was deleted";

  /** Stands for the key of a memory id that has no stored form. */
  private static final String NO_DIGEST = "0".repeat(40);

  /** Wakes a waiting call whose request this instance failed to claim. */
  private static final Answer UNDECIDED = Answer.saying("undecided");

  private final Registry registry;
  private final InterpreterConfig config;
  private final JavaTools javaTools;
  private final RequestBook blocking;
  private final @Nullable RequestBook durable;
  private final Map<String, Waiter> waiters = new ConcurrentHashMap<>();
  private final AtomicReference<Instant> nextCleanUp = new AtomicReference<>(Instant.MIN);

  /** A tool call that is still there to take the outcome itself. A Java tool's has no context. */
  private record Waiter(
      SandboxHandle sandbox,
      Cell cell,
      @Nullable InvocationContext context,
      UUID invocation,
      CompletableFuture<Answer> answer) {}

  ApprovalDesk(Registry registry, InterpreterConfig config, JavaTools javaTools) {
    this.javaTools = javaTools;
    this.registry = registry;
    this.config = config;
    blocking = new RequestBook(new MemoryApprovalStore(), registry);
    ApprovalStore store =
        config.approvalStore != null ? config.approvalStore : registry.approvalStore();
    if (store == null) {
      durable = null;
    } else {
      durable = new RequestBook(store, registry);
      registry.onDelete(store, durable::removeAllOf);
    }
  }

  private RequestBook bookFor(SandboxKey key) {
    return durable != null && key.scope() != SandboxKey.Scope.RUN && key.digest() != null
        ? durable
        : blocking;
  }

  private Stream<RequestBook> books() {
    return durable == null ? Stream.of(blocking) : Stream.of(blocking, durable);
  }

  /** For a cell that has passed the gate. */
  Origin origin(SandboxHandle sandbox, ToolCall call, InvocationContext context, String approval) {
    return new Origin(
        call.invocationId(),
        true,
        approval,
        javaTools.isEmpty()
            ? null
            : new JavaToolCalls(config, this, javaTools, sandbox, call, context));
  }

  /** The answer has an execution if the call was approved. */
  Answer askForJavaTool(SandboxHandle sandbox, ToolCall call) {
    return ask(sandbox, call, Cell.python(call.code()), null);
  }

  void recordJavaTool(SandboxHandle sandbox, String call, String outcome) {
    registry.settings().recorder().calledJavaTool(sandbox.owner(), call, outcome);
  }

  /** Files a request and waits for its decision, for a while. */
  Answer ask(SandboxHandle sandbox, ToolCall call, Cell cell, @Nullable InvocationContext context) {
    SandboxKey key = sandbox.owner().key();
    RequestBook book = context == null ? blocking : bookFor(key);
    boolean stored = book != blocking;
    String group = Objects.requireNonNullElse(key.digest(), NO_DIGEST);
    List<StoredRequest> open = stored ? own(book, group, call.conversation()) : List.of();
    for (StoredRequest earlier : open) {
      // A model that repeats itself must not get the code approved, and run, twice.
      if (earlier.language() == call.language() && earlier.code().equals(call.code())) {
        return conclude(book, earlier);
      }
    }
    if (open.size() >= MAX_PENDING) {
      return ApprovalText.tooMany(MAX_PENDING);
    }
    Duration wait =
        config.approvalWait != null
            ? config.approvalWait
            : stored ? Duration.ofSeconds(10) : Duration.ofMinutes(5);
    String id = RequestBook.newId(group);
    Waiter waiter =
        new Waiter(sandbox, cell, context, call.invocationId(), new CompletableFuture<>());
    waiters.put(id, waiter);
    try {
      cleanUpNowAndThen();
      record(sandbox, cell, "asked");
      book.add(id, call, key, stored ? config.approvalExpiry : wait);
      if (!stored) {
        registry.onDelete(waiter, deleted -> withdraw(id, deleted));
        registry.onClose(waiter, () -> expire(id));
      }
      book.find(id)
          .ifPresent(
              request ->
                  Listeners.guarded(
                      "The approval listener", () -> config.onApprovalRequest.accept(request)));
      Optional<Answer> answer =
          await(book, id, waiter, wait).filter(given -> !given.equals(UNDECIDED));
      Optional<StoredRequest> request = book.find(id);
      if (answer.isPresent()) {
        request.ifPresent(book::markTold);
        return answer.get();
      }
      return request.map(found -> conclude(book, found)).orElse(Answer.denied(DELETED));
    } finally {
      if (!stored) {
        registry.forget(waiter);
        book.remove(id);
      }
      waiters.remove(id);
    }
  }

  /** Approving it later would bring a deleted conversation's sandbox and journal back. */
  private void withdraw(String id, ChatMemoryId deleted) {
    blocking
        .find(id)
        .filter(request -> request.conversation().equals(Optional.of(deleted)))
        .ifPresent(request -> refuse(blocking, request, "DENIED", DELETED));
  }

  private void expire(String id) {
    blocking.find(id).ifPresent(request -> refuse(blocking, request, "EXPIRED", ""));
  }

  private Optional<Answer> await(RequestBook book, String id, Waiter waiter, Duration wait) {
    try {
      try {
        return Optional.of(waiter.answer.get(wait.toNanos(), NANOSECONDS));
      } catch (TimeoutException undecided) {
        if (book == blocking) {
          expire(id);
        }
        // Someone decided just in time. The wait for an approved cell is bounded as any cell's is.
        boolean decidedHere =
            book == blocking || book.running.contains(id) || waiter.answer.isDone();
        return decidedHere ? Optional.of(waiter.answer.get()) : Optional.empty();
      }
    } catch (InterruptedException e) {
      throw Failures.cancelled(e);
    } catch (ExecutionException e) {
      throw new AssertionError(e);
    }
  }

  private static Answer conclude(RequestBook book, StoredRequest request) {
    if (request.isOpen()) {
      return ApprovalText.waiting(request);
    }
    book.markTold(request);
    return request.execution().map(Answer::of).orElseGet(() -> ApprovalText.ended(request));
  }

  /** The notes on requests that ended while no tool call waited. Each is given once. */
  List<String> takeOutcomes(SandboxKey key, Optional<ChatMemoryId> conversation) {
    List<String> notes = new ArrayList<>();
    if (durable != null && key.digest() != null && key.scope() != SandboxKey.Scope.RUN) {
      for (StoredRequest request : own(durable, key.digest(), conversation)) {
        if (!request.isOpen() && !waiters.containsKey(request.id()) && durable.markTold(request)) {
          notes.add(ApprovalText.endedEarlier(request));
        }
      }
    }
    return notes;
  }

  /** A call that ended can no longer take its code's result. */
  void abandon(UUID invocation) {
    waiters.forEach(
        (id, waiter) -> {
          if (waiter.invocation.equals(invocation)) {
            expire(id);
          }
        });
  }

  /** The requests of a shared sandbox are in one group, whoever made them. */
  private List<StoredRequest> own(
      RequestBook book, String group, Optional<ChatMemoryId> conversation) {
    return current(book, group).stream()
        .filter(request -> config.shared == null || request.conversation().equals(conversation))
        .toList();
  }

  private List<StoredRequest> current(RequestBook book, String group) {
    return book.untold(group).stream().map(request -> expireIfDue(book, request)).toList();
  }

  private StoredRequest expireIfDue(RequestBook book, StoredRequest request) {
    if (request.state() != ApprovalRequest.State.PENDING
        || registry.config().clock.instant().isBefore(request.expiresAt())) {
      return request;
    }
    refuse(book, request, "EXPIRED", "");
    return book.find(request.id()).orElse(request);
  }

  private boolean refuse(RequestBook book, StoredRequest request, String decision, String reason) {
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

  private void tell(String id, Answer answer) {
    Optional.ofNullable(waiters.get(id)).ifPresent(waiter -> waiter.answer.complete(answer));
  }

  private Optional<SandboxHandle> sandboxOf(StoredRequest request) {
    Waiter waiter = waiters.get(request.id());
    if (waiter != null) {
      return Optional.of(waiter.sandbox);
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

  private void cleanUpNowAndThen() {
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

  @Override
  public List<ApprovalRequest> pending() {
    cleanUpNowAndThen();
    return books()
        .flatMap(book -> book.groups().stream().flatMap(group -> current(book, group).stream()))
        .filter(request -> request.state() == ApprovalRequest.State.PENDING)
        .sorted(Comparator.comparing(StoredRequest::requestedAt))
        .<ApprovalRequest>map(request -> request)
        .toList();
  }

  @Override
  public Optional<ApprovalRequest> find(String id) {
    return books()
        .flatMap(book -> book.find(id).map(request -> expireIfDue(book, request)).stream())
        .<ApprovalRequest>map(request -> request)
        .findFirst();
  }

  private RequestBook bookHolding(String id) {
    return books()
        .filter(book -> book.find(id).isPresent())
        .findFirst()
        .orElseThrow(ApprovalDesk::noSuchRequest);
  }

  private StoredRequest pendingIn(RequestBook book, String id) {
    StoredRequest request =
        expireIfDue(book, book.find(id).orElseThrow(ApprovalDesk::noSuchRequest));
    if (request.state() != ApprovalRequest.State.PENDING) {
      throw decided(request.state().name());
    }
    return request;
  }

  private static SandboxException noSuchRequest() {
    return new SandboxException(
        Reason.NOT_FOUND, "There is no such approval request, or its call no longer waits");
  }

  private static SandboxException decided(String state) {
    return new SandboxException(
        Reason.ALREADY_DECIDED, "The approval request is no longer pending: it is " + state);
  }

  @Override
  public Execution approve(String id) {
    RequestBook book = bookHolding(id);
    StoredRequest request = pendingIn(book, id);
    SandboxHandle sandbox =
        sandboxOf(request)
            .orElseThrow(
                () -> Failures.lost("the request was for a sandbox that has since been closed"));
    if (!book.running.add(id)) {
      throw decided("being approved by someone else");
    }
    Answer answer = UNDECIDED;
    try {
      if (!book.claim(id, "APPROVED", "")) {
        throw decided("decided by someone else");
      }
      // Whatever is thrown from here on, the call that waits must be answered.
      answer =
          Answer.failed(
              new SandboxException(Reason.START_FAILED, "The approved code could not be started"));
      Waiter waiter = waiters.get(id);
      try {
        Execution execution = carryOut(sandbox, request, waiter, book == blocking);
        answer = Answer.of(execution);
        complete(book, id, outcome -> outcome.set("cell", ExecutionJson.write(execution)));
        return execution;
      } catch (SandboxException e) {
        answer = Answer.failed(e);
        complete(book, id, outcome -> outcome.put("failure", e.reason().name()));
        throw e;
      }
    } finally {
      if (book != blocking || !answer.equals(UNDECIDED)) {
        tell(id, answer);
      }
      book.running.remove(id);
    }
  }

  private Execution carryOut(
      SandboxHandle sandbox, StoredRequest request, @Nullable Waiter waiter, boolean needsWaiter) {
    if (waiter == null) {
      if (needsWaiter) {
        throw noSuchRequest();
      }
      return sandbox.run(
          request.cell(), origin(sandbox, request, JavaTools.contextOf(request), "approved"));
    }
    if (waiter.context == null) {
      record(sandbox, waiter.cell, "approved");
      return JavaTools.permit(request, registry.config().clock.instant());
    }
    return sandbox.run(waiter.cell, origin(sandbox, request, waiter.context, "approved"));
  }

  /** The code has run, so the approver gets its result even if the store is down. */
  private void complete(RequestBook book, String id, Consumer<ObjectNode> outcome) {
    try {
      if (book != blocking) {
        book.complete(id, outcome);
      }
    } catch (SandboxException e) {
      log.error(
          "An approved cell's outcome could not be stored, and will read as unknown: {}",
          e.getMessage());
    }
  }

  @Override
  public void deny(String id, String reason) {
    Checks.notBlank(reason, "reason");
    RequestBook book = bookHolding(id);
    if (!refuse(book, pendingIn(book, id), "DENIED", reason)) {
      throw decided("decided by someone else");
    }
  }

  @Override
  public String announceOutcomes(ChatMemoryId conversation) {
    SandboxHandle sandbox =
        config.shared != null ? config.shared : registry.conversation(conversation, "", Map.of());
    return takeOutcomes(sandbox.owner().key(), Optional.of(conversation)).stream()
        .map(ModelText::note)
        .collect(Collectors.joining("\n"));
  }
}
