package dev.langchain4j.sandbox.samples.web;

import static dev.langchain4j.sandbox.samples.web.Timeline.event;

import dev.langchain4j.data.message.Content;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.approval.Decision;
import dev.langchain4j.sandbox.approval.ToolCall;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.TokenStream;
import dev.langchain4j.service.UserMessage;
import dev.langchain4j.service.tool.ToolExecution;
import dev.langchain4j.service.tool.ToolExecutionErrorHandler;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The AI Service and its conversations. This is all of the wiring to the library. */
final class Chatbot {
  private static final Logger log = LoggerFactory.getLogger(Chatbot.class);
  static final int MAX_CONVERSATIONS = 100;
  private static final Duration KEPT_UNUSED = Duration.ofHours(8);

  interface Assistant {
    /** Contents, unlike a string, are never read as a prompt template. */
    TokenStream chat(
        @MemoryId String conversation,
        @UserMessage List<Content> message,
        InvocationParameters parameters);
  }

  private final Map<Object, Conversation> conversations = new ConcurrentHashMap<>();
  private final SandboxRegistry sandboxes;
  private final CodeInterpreter interpreter;
  private final StreamingChatModel model;

  Chatbot(SandboxRegistry sandboxes, StreamingChatModel model) {
    this.sandboxes = sandboxes;
    this.model = model;
    interpreter =
        CodeInterpreter.builder()
            .registry(sandboxes)
            .approvalPolicy(this::decide)
            .onApprovalRequest(this::askUser)
            .build();
  }

  /** Each turn has a service of its own, so that stopping its model stops no other turn. */
  private Assistant assistantFor(Conversation conversation, Turn turn) {
    return interpreter
        .attachTo(AiServices.builder(Assistant.class))
        .streamingChatModel(turn.model)
        .systemMessageProvider(
            id -> CodeInterpreter.SYSTEM_PROMPT + " The user sees your cells. Answer in Markdown.")
        .chatMemoryProvider(id -> conversation.memory)
        .toolExecutionErrorHandler(ToolExecutionErrorHandler.failInvocationUnlessVisibleToLlm())
        .build();
  }

  synchronized Conversation create() {
    Instant oldest = Instant.now().minus(KEPT_UNUSED);
    conversations.values().stream().filter(c -> c.lastUsed.isBefore(oldest)).forEach(this::delete);
    if (conversations.size() >= MAX_CONVERSATIONS) {
      throw new HttpError(503, "There are " + MAX_CONVERSATIONS + " conversations. Delete one.");
    }
    Conversation conversation = new Conversation(sandboxes);
    conversations.put(conversation.id, conversation);
    return conversation;
  }

  Conversation find(String id) {
    Conversation conversation = conversations.get(id);
    if (conversation == null) {
      throw new HttpError(404, "There is no such conversation. Start a new one.");
    }
    conversation.lastUsed = Instant.now();
    return conversation;
  }

  void delete(Conversation conversation) {
    conversations.remove(conversation.id);
    stop(conversation);
    sandboxes.delete(conversation.memoryId);
  }

  /** Starts an answer, which arrives on the conversation's timeline. */
  void send(Conversation conversation, Question question, boolean needsApproval) {
    Turn turn = conversation.beginTurn(model, needsApproval);
    conversation.timeline.add(event("user").put("text", question.text()));
    question
        .files()
        .forEach(
            file ->
                conversation.timeline.add(event("upload").put("text", "Attached " + file.name())));
    try {
      TokenStream answer =
          assistantFor(conversation, turn)
              .chat(conversation.id, question.contents(), CodeInterpreter.listening(turn));
      conversation
          .sandbox
          .artifacts()
          .rewriteLinks(answer, new ArtifactLinks(conversation)::addressOf)
          .onPartialResponse(turn::onText)
          .onToolExecuted(call -> tellIfNothingRan(conversation, call))
          .onCompleteResponse(response -> turn.end(""))
          .onError(error -> fail(turn, error))
          .start();
    } catch (RuntimeException e) {
      fail(turn, e);
    }
  }

  /** The call was denied, the sandbox failed, or the model named a tool that does not exist. */
  private static void tellIfNothingRan(Conversation conversation, ToolExecution call) {
    if (CodeResult.from(call).flatMap(CodeResult::execution).isEmpty()) {
      conversation.timeline.add(event("note").put("text", call.result()));
    }
  }

  /** A provider's error can quote the key or an internal address, so only the log gets it. */
  private static void fail(Turn turn, Throwable error) {
    if (!turn.isStopped()) {
      log.warn("An answer failed: {}", error.toString());
    }
    turn.end("The answer failed, and the server's log says why. Try again.");
  }

  void stop(Conversation conversation) {
    conversation.turn().ifPresent(Turn::stop);
    interpreter.approvals().pending(conversation.memoryId).forEach(this::withdraw);
  }

  /** An approved cell runs on this thread. */
  void answer(Conversation conversation, String requestId, boolean approved) {
    if (interpreter.approvals().pending(conversation.memoryId).stream()
        .noneMatch(request -> request.id().equals(requestId))) {
      throw new HttpError(404, "That code no longer waits for a decision.");
    }
    if (approved) {
      interpreter.approvals().approve(requestId);
    } else {
      interpreter.approvals().deny(requestId, "the user declined");
    }
  }

  private Optional<Conversation> conversationOf(ToolCall call) {
    return call.conversation().map(id -> conversations.get(id.value()));
  }

  private Decision decide(ToolCall call) {
    return conversationOf(call)
        .flatMap(Conversation::turn)
        .map(Turn::decide)
        .orElse(Decision.deny("the conversation has ended"));
  }

  private void askUser(ApprovalRequest request) {
    Optional<Conversation> asked =
        conversationOf(request).filter(c -> c.turn().filter(turn -> !turn.isStopped()).isPresent());
    if (asked.isEmpty()) {
      withdraw(request); // The stop came between the policy and the request.
      return;
    }
    asked
        .get()
        .timeline
        .add(
            event("approval")
                .put("id", request.id())
                .put("language", request.language().name())
                .put("code", request.code()));
  }

  private void withdraw(ApprovalRequest request) {
    try {
      interpreter.approvals().deny(request.id(), "the user stopped this answer");
    } catch (SandboxException e) {
      log.debug("The request was decided meanwhile", e);
    }
  }
}
