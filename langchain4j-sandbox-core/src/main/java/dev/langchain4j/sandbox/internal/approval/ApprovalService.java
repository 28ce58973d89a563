package dev.langchain4j.sandbox.internal.approval;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.approval.ApprovalPolicy;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.approval.Approvals;
import dev.langchain4j.sandbox.approval.Decision;
import dev.langchain4j.sandbox.approval.ToolCall;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.javatools.JavaTools;
import dev.langchain4j.sandbox.internal.network.JavaToolHandler;
import dev.langchain4j.sandbox.internal.registry.CellOrigin;
import dev.langchain4j.sandbox.internal.registry.Registry;
import dev.langchain4j.sandbox.internal.registry.SandboxHandle;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.text.ModelText;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.store.RecordStore;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Asks a policy about each call, puts it to a person if the policy says so, and carries out what is
 * allowed.
 */
public final class ApprovalService implements Approvals {
  private final Registry registry;
  private final Settings settings;
  private final RequestTable requests;
  private final Requester requester;
  private final Approver approver;

  /** An interpreter's settings for approval. {@code shared} is its one sandbox, if it has one. */
  public record Settings(
      ApprovalPolicy codePolicy,
      ApprovalPolicy javaToolPolicy,
      ApprovalPolicy resetPolicy,
      Consumer<ApprovalRequest> onRequest,
      @Nullable RecordStore store,
      @Nullable Duration waitFor,
      Duration expiry,
      @Nullable SandboxHandle shared) {}

  public ApprovalService(Registry registry, Settings settings, JavaTools javaTools) {
    this.registry = registry;
    this.settings = settings;
    requests = new RequestTable(registry, settings.store, settings.shared);
    requester = new Requester(registry, requests, settings);
    approver = new Approver(registry, requests, javaTools, this::run);
  }

  /** Has deletions remove the requests in the registry's store, even if it gets no interpreter. */
  public static void followDeletions(Registry registry) {
    registry.approvalStore().ifPresent(records -> RequestTable.followDeletions(registry, records));
  }

  /** Runs a model's cell if it is allowed. */
  public Answer runCell(SandboxHandle sandbox, ToolCall call, Cell cell, JavaTools.Bound tools) {
    return submit(settings.codePolicy, sandbox, call, new Action.RunCell(cell, tools));
  }

  /** Why the model may not reset the sandbox, if it may not. */
  public Optional<Note> checkReset(SandboxHandle sandbox, ToolCall call) {
    return refusalIn(submit(settings.resetPolicy, sandbox, call, new Action.Reset(call.tool())));
  }

  private Optional<Note> checkJavaTool(
      SandboxHandle sandbox, ToolCall cell, String tool, String arguments) {
    ToolCall call =
        new ToolCallRecord(
            cell.conversation(),
            cell.invocationId(),
            tool,
            Language.PYTHON,
            arguments,
            cell.metadata());
    return refusalIn(
        submit(settings.javaToolPolicy, sandbox, call, new Action.CallJavaTool(arguments)));
  }

  private static Optional<Note> refusalIn(Answer answer) {
    return Optional.of(answer.note())
        .filter(note -> note.kind() != NoteKind.NOTHING || answer.failure() != null);
  }

  /** A policy that throws or returns null denies. */
  private Answer submit(
      ApprovalPolicy policy, SandboxHandle sandbox, ToolCall call, Action action) {
    AtomicReference<@Nullable Decision> decided = new AtomicReference<>();
    Threads.guarded("An approval policy", () -> decided.set(policy.decide(call)));
    Decision decision =
        Objects.requireNonNullElseGet(
            decided.get(), () -> Decision.deny(NoteKind.POLICY_FAILED.with().text()));
    return switch (decision.kind()) {
      case ALLOW ->
          action instanceof Action.RunCell run
              ? Answer.of(run(sandbox, call, run, "allowed"))
              : Answer.saying(Note.NONE);
      case ASK -> requester.ask(new Waiter(sandbox, call, action, new CompletableFuture<>()));
      case DENY -> {
        if (!(action instanceof Action.CallJavaTool)) { // Each of those has its own entry.
          RequestTable.record(sandbox, action.subject(), "denied: " + decision.reason());
        }
        yield action.refused(NoteKind.DENIED.with(decision.reason()));
      }
    };
  }

  private Execution run(SandboxHandle sandbox, ToolCall call, Action.RunCell run, String approval) {
    JavaToolHandler tools =
        run.javaTools()
            .handler(sandbox, (tool, arguments) -> checkJavaTool(sandbox, call, tool, arguments));
    return sandbox.run(run.cell(), new CellOrigin(call.invocationId(), approval, tools));
  }

  /** An AI Service call that has ended can no longer take its code's result. */
  public void abandon(UUID invocation) {
    requests.abandon(invocation);
  }

  /** The notes on requests that ended while no call waited for them. Each is given once. */
  public List<Note> takeOutcomes(SandboxKey key, Optional<ChatMemoryId> conversation) {
    return requests.takeOutcomes(key, conversation);
  }

  @Override
  public String announceOutcomes(ChatMemoryId conversation) {
    SandboxHandle sandbox =
        settings.shared != null ? settings.shared : registry.conversation(conversation);
    return ModelText.notes(takeOutcomes(sandbox.key(), Optional.of(conversation)));
  }

  @Override
  public List<ApprovalRequest> pending() {
    return requests.pending();
  }

  @Override
  public Optional<ApprovalRequest> find(String id) {
    return requests.find(id);
  }

  @Override
  public Execution approve(String id) {
    return approver.approve(id);
  }

  @Override
  public void deny(String id, String reason) {
    approver.deny(id, reason);
  }
}
