package dev.langchain4j.sandbox.internal.adapter;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.observability.api.event.AiServiceCompletedEvent;
import dev.langchain4j.observability.api.event.AiServiceEvent;
import dev.langchain4j.observability.api.event.ToolExecutedEvent;
import dev.langchain4j.sandbox.internal.tool.ToolDefinition;
import dev.langchain4j.sandbox.internal.tool.ToolTable;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderRequest;
import dev.langchain4j.service.tool.ToolProviderResult;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * What {@code attachTo} adds to one AI Service beyond its tools: attachments, announcements, images
 * and the answer to a wrong tool name.
 *
 * <p>It is a tool provider that offers no tool. Of LangChain4j's hooks, only a provider is added
 * beside the application's own, knows whose call it is, and sees the whole message once the input
 * guardrails have passed it.
 */
final class AttachedService implements ToolProvider {
  private final InterpreterConfig config;
  private final CallerResolver callers;
  private final ToolTable tools;
  private final ServiceHooks hooks;
  private final Map<UUID, Turn> turns = newTurnMap();

  /** The calls that have a chat memory. A transformer is told only the memory id. */
  private final Map<Object, Turn> turnsByMemoryId = newTurnMap();

  AttachedService(
      InterpreterConfig config, CallerResolver callers, ToolTable tools, ServiceHooks hooks) {
    this.config = config;
    this.callers = callers;
    this.tools = tools;
    this.hooks = hooks;
  }

  /** A stream that nobody starts never ends, and its turn would keep its message for good. */
  private static <K> Map<K, Turn> newTurnMap() {
    return Caffeine.newBuilder().expireAfterAccess(Duration.ofHours(1)).<K, Turn>build().asMap();
  }

  void addTo(AiServices<?> builder) {
    hooks.answerWrongToolNames(this::answerWrongName);
    builder.toolProvider(this);
    builder.registerListener(new InvocationListener<>(ToolExecutedEvent.class, this::afterTool));
    builder.registerListeners(InvocationListener.forEveryEnd(this::end));
  }

  @Override
  public ToolProviderResult provideTools(ToolProviderRequest request) {
    hooks.wrap(this::announce, this::fitToProvider);
    InvocationContext context = request.invocationContext();
    ChatMemory memory = hooks.memoryOf(context.chatMemoryId());
    Turn turn =
        new Turn(config, callers.callerOf(context).sandbox(), request.userMessage(), memory);
    turns.put(context.invocationId(), turn);
    if (memory != null) {
      turnsByMemoryId.put(context.chatMemoryId(), turn);
    }
    turn.begin(request.messages());
    return ToolProviderResult.builder().build();
  }

  private void afterTool(ToolExecutedEvent event) {
    Optional.ofNullable(turns.get(event.invocationContext().invocationId()))
        .ifPresent(Turn::announceUploads);
  }

  private void end(AiServiceEvent event) {
    Turn turn = turns.remove(event.invocationContext().invocationId());
    if (turn != null) {
      turnsByMemoryId.remove(event.invocationContext().chatMemoryId(), turn);
      turn.end(event instanceof AiServiceCompletedEvent);
    }
  }

  private ChatRequest announce(ChatRequest request, Object memoryId) {
    Turn turn = turnsByMemoryId.get(memoryId);
    List<ChatMessage> messages =
        turn == null ? request.messages() : turn.restoreIn(request.messages());
    return withMessages(
        request,
        FailedRequests.withoutMedia(messages, config.sendImages).stream()
            .map(Messages::render)
            .toList());
  }

  private ChatRequest fitToProvider(ChatRequest request, ModelProvider provider) {
    List<ChatMessage> messages = WrongToolNames.madeAcceptable(request, provider);
    return withMessages(request, new RequestMedia(config, provider, messages).fit());
  }

  private static ChatRequest withMessages(ChatRequest request, List<ChatMessage> messages) {
    return messages.equals(request.messages())
        ? request
        : ChatRequest.builder().messages(messages).parameters(request.parameters()).build();
  }

  private ToolExecutionResultMessage answerWrongName(ToolExecutionRequest call) {
    List<String> names =
        Stream.concat(
                tools.offered().stream().map(ToolDefinition::name), hooks.fixedToolNames().stream())
            .toList();
    return WrongToolNames.answer(call, names);
  }
}
