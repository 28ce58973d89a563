package dev.langchain4j.sandbox.internal.tools;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.approval.ToolCall;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.lifecycle.Listeners;
import dev.langchain4j.sandbox.internal.lifecycle.Origin;
import dev.langchain4j.sandbox.internal.lifecycle.SandboxHandle;
import dev.langchain4j.sandbox.internal.lifecycle.SandboxKey;
import dev.langchain4j.sandbox.internal.registry.Registry;
import dev.langchain4j.sandbox.internal.tools.Requests.Waiter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Puts calls to a person, and tells each call what was decided. */
final class ApprovalDesk {
  private static final int MAX_PENDING = 16;
  private static final String DELETED = "its conversation was deleted";

  /** Stands for the key of a memory id that has no stored form. */
  private static final String NO_DIGEST = "0".repeat(40);

  private final Registry registry;
  private final InterpreterConfig config;
  private final JavaTools javaTools;
  private final Requests requests;

  ApprovalDesk(
      Registry registry, InterpreterConfig config, JavaTools javaTools, Requests requests) {
    this.requests = requests;
    this.javaTools = javaTools;
    this.registry = registry;
    this.config = config;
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
    RequestBook book = context == null ? requests.blocking : requests.bookFor(key);
    boolean stored = book != requests.blocking;
    String group = groupOf(key);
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
    requests.waiters.put(id, waiter);
    try {
      requests.cleanUpNowAndThen();
      requests.record(sandbox, cell, "asked");
      book.add(id, call, key, stored ? config.approvalExpiry : wait);
      if (!stored) {
        registry.watch(waiter, deleted -> withdraw(id, deleted), () -> expire(id));
      }
      book.find(id)
          .ifPresent(
              request ->
                  Listeners.guarded(
                      "The approval listener", () -> config.onApprovalRequest.accept(request)));
      Optional<Answer> answer =
          await(book, id, waiter, wait).filter(given -> !given.equals(Requests.UNDECIDED));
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
      requests.waiters.remove(id);
    }
  }

  private static String groupOf(SandboxKey key) {
    return Objects.requireNonNullElse(key.digest(), NO_DIGEST);
  }

  /** Approving it later would bring a deleted conversation's sandbox and journal back. */
  private void withdraw(String id, ChatMemoryId deleted) {
    requests
        .blocking
        .find(id)
        .filter(request -> request.conversation().equals(Optional.of(deleted)))
        .ifPresent(request -> requests.refuse(requests.blocking, request, "DENIED", DELETED));
  }

  private void expire(String id) {
    requests
        .blocking
        .find(id)
        .ifPresent(request -> requests.refuse(requests.blocking, request, "EXPIRED", ""));
  }

  private Optional<Answer> await(RequestBook book, String id, Waiter waiter, Duration wait) {
    try {
      try {
        return Optional.of(waiter.answer().get(wait.toNanos(), NANOSECONDS));
      } catch (TimeoutException undecided) {
        if (book == requests.blocking) {
          expire(id);
        }
        // Someone decided just in time. The wait for an approved cell is bounded as any cell's is.
        boolean decidedHere =
            book == requests.blocking || book.running.contains(id) || waiter.answer().isDone();
        return decidedHere ? Optional.of(waiter.answer().get()) : Optional.empty();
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
    RequestBook book = requests.bookFor(key);
    if (book != requests.blocking) {
      for (StoredRequest request : own(book, groupOf(key), conversation)) {
        if (!request.isOpen()
            && !requests.waiters.containsKey(request.id())
            && book.markTold(request)) {
          notes.add(ApprovalText.endedEarlier(request));
        }
      }
    }
    return notes;
  }

  /** A call that ended can no longer take its code's result. */
  void abandon(UUID invocation) {
    requests.waiters.forEach(
        (id, waiter) -> {
          if (waiter.invocation().equals(invocation)) {
            expire(id);
          }
        });
  }

  /** The requests of a shared sandbox are in one group, whoever made them. */
  private List<StoredRequest> own(
      RequestBook book, String group, Optional<ChatMemoryId> conversation) {
    return requests.current(book, group).stream()
        .filter(request -> config.shared == null || request.conversation().equals(conversation))
        .toList();
  }
}
