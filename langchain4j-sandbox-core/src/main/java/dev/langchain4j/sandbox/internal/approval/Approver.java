package dev.langchain4j.sandbox.internal.approval;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.Usage;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.approval.ApprovalRequest.State;
import dev.langchain4j.sandbox.approval.ToolCall;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.javatools.JavaTools;
import dev.langchain4j.sandbox.internal.kernel.ExecutionRecord;
import dev.langchain4j.sandbox.internal.registry.Registry;
import dev.langchain4j.sandbox.internal.registry.SandboxHandle;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The answering side: claims a request for a person, and carries it out or denies it. */
record Approver(Registry registry, RequestTable requests, JavaTools javaTools, CellRunner cells) {
  private static final Logger log = LoggerFactory.getLogger(Approver.class);

  /** Runs a cell that has been let through. {@code approval} says how, for the journal. */
  interface CellRunner {
    Execution run(SandboxHandle sandbox, ToolCall call, Action.RunCell cell, String approval);
  }

  private StoredRequest pendingIn(ApprovalRepository repository, String id) {
    StoredRequest request =
        requests.expireIfDue(repository, repository.find(id).orElseThrow(Approver::noSuchRequest));
    if (request.state() != State.PENDING) {
      throw decided(request.state().name());
    }
    return request;
  }

  Execution approve(String id) {
    ApprovalRepository repository = requests.repositoryOf(id);
    StoredRequest request = pendingIn(repository, id);
    SandboxHandle sandbox =
        requests
            .sandboxOf(request)
            .orElseThrow(
                () -> Failures.lost("the request was for a sandbox that has since been closed"));
    if (!repository.markRunning(id)) {
      throw decided("being approved by someone else");
    }
    Optional<Answer> answer = Optional.empty();
    try {
      if (!repository.claim(id, "APPROVED", "")) {
        throw decided("decided by someone else");
      }
      // Whatever is thrown from here on, the call that waits must be answered.
      answer =
          Optional.of(
              Answer.failed(
                  new SandboxException(
                      Reason.START_FAILED, "The approved code could not be started")));
      try {
        Execution execution = perform(sandbox, request, actionOf(repository, request));
        answer = Optional.of(Answer.of(execution));
        storeOutcome(repository, request, answer.get());
        return execution;
      } catch (SandboxException e) {
        answer = Optional.of(Answer.failed(e));
        storeOutcome(repository, request, answer.get());
        throw e;
      }
    } finally {
      Waiter waiter = requests.waiterOf(id);
      if (waiter != null && (answer.isPresent() || !requests.isBlocking(repository))) {
        waiter.answer().complete(answer);
      }
      repository.unmarkRunning(id);
    }
  }

  private Action actionOf(ApprovalRepository repository, StoredRequest request) {
    Waiter waiter = requests.waiterOf(request.id());
    if (waiter == null && requests.isBlocking(repository)) {
      throw noSuchRequest();
    }
    return waiter != null
        ? waiter.action()
        : new Action.RunCell(
            Cell.of(request.language(), request.code()), javaTools.boundToCallerOf(request));
  }

  /**
   * Any other action than a cell is left to the call that waits, and the execution only says so.
   */
  private Execution perform(SandboxHandle sandbox, ApprovalRequest call, Action action) {
    if (action instanceof Action.RunCell run) {
      return cells.run(sandbox, call, run, "approved");
    }
    RequestTable.record(sandbox, action.subject(), "approved");
    return new ExecutionRecord(
        call.id(),
        call.language(),
        call.code(),
        call.conversation(),
        Optional.of(call.invocationId()),
        Optional.empty(),
        call.metadata(),
        Execution.Status.OK,
        call.code(),
        List.of(),
        Optional.empty(),
        OptionalInt.empty(),
        List.of(),
        List.of(NoteKind.CALL_GOES_ON.with(call.tool()).text()),
        false,
        registry.config().clock.instant(),
        Duration.ZERO,
        Usage.unknown());
  }

  /** The code has run, so the approver gets its result even if the store is down. */
  private void storeOutcome(ApprovalRepository repository, StoredRequest request, Answer answer) {
    try {
      if (!requests.isBlocking(repository)) {
        repository.complete(request, answer);
      }
    } catch (SandboxException e) {
      log.error(
          "An approved cell's outcome could not be stored, and will read as unknown: {}",
          e.getMessage());
    }
  }

  void deny(String id, String reason) {
    Checks.notBlank(reason, "reason");
    ApprovalRepository repository = requests.repositoryOf(id);
    if (!requests.refuse(repository, pendingIn(repository, id), State.DENIED, reason)) {
      throw decided("decided by someone else");
    }
  }

  private static SandboxException noSuchRequest() {
    return new SandboxException(
        Reason.NOT_FOUND, "There is no such approval request, or its call no longer waits");
  }

  private static SandboxException decided(String state) {
    return new SandboxException(
        Reason.ALREADY_DECIDED, "The approval request is no longer pending: it is " + state);
  }
}
