package dev.langchain4j.sandbox.internal.adapter;

import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.service.AiServiceContext;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.tool.HallucinatedToolNameStrategy;
import dev.langchain4j.service.tool.ToolService;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds to an AI Service's settings without displacing the application's. This is the only class
 * that reaches into LangChain4j's internals: its builder has setters, each of which replaces the
 * last value, and no getters. A built service reads the builder's settings at each call.
 */
final class ServiceHooks {
  private static final Logger log = LoggerFactory.getLogger(ServiceHooks.class);

  private final AiServiceContext context;
  private @Nullable BiFunction<ChatRequest, Object, ChatRequest> transformer;
  private @Nullable ChatModel model;
  private @Nullable StreamingChatModel streamingModel;

  private ServiceHooks(AiServiceContext context) {
    this.context = context;
  }

  /** Empty, with a warning, on a release of LangChain4j that keeps its settings elsewhere. */
  static Optional<ServiceHooks> of(AiServices<?> builder) {
    return read(
            AiServices.class,
            "context",
            builder,
            "attachments, early announcements, images after tool results and answers to wrong tool names are")
        .map(context -> new ServiceHooks((AiServiceContext) context));
  }

  private static Optional<Object> read(Class<?> type, String name, Object holder, String lost) {
    try {
      Field field = type.getDeclaredField(name);
      field.setAccessible(true);
      return Optional.ofNullable(field.get(holder));
    } catch (ReflectiveOperationException | RuntimeException e) {
      log.warn("attachTo cannot read {}.{}, so {} off: {}", type.getName(), name, lost, e + "");
      return Optional.empty();
    }
  }

  /** Does nothing if the application has a strategy. One that it sets later replaces this. */
  void answerWrongToolNames(Function<ToolExecutionRequest, ToolExecutionResultMessage> strategy) {
    read(
            ToolService.class,
            "toolHallucinationStrategy",
            context.toolService,
            "answers to wrong tool names are")
        .filter(HallucinatedToolNameStrategy.THROW_EXCEPTION::equals)
        .ifPresent(unset -> context.toolService.hallucinatedToolNameStrategy(strategy));
  }

  /** The tools that the application gave as objects. A provider's can differ from user to user. */
  List<String> fixedToolNames() {
    return context.toolService.toolSpecifications().stream().map(ToolSpecification::name).toList();
  }

  @Nullable ChatMemory memoryOf(Object memoryId) {
    return context.hasChatMemory() ? context.chatMemoryService.getChatMemory(memoryId) : null;
  }

  /**
   * Wraps the service's transformer and models, unless they are wrapped already. It is called as
   * each call begins, because the application may set them after {@code attachTo}.
   *
   * @param first runs before the application's transformer, so that this sees all that is added
   * @param last runs on the way into the model. A guardrail's retry passes no transformer
   */
  synchronized void wrap(
      BiFunction<ChatRequest, Object, ChatRequest> first,
      BiFunction<ChatRequest, ModelProvider, ChatRequest> last) {
    BiFunction<ChatRequest, Object, ChatRequest> own = context.chatRequestTransformer;
    if (isUnwrapped(own, transformer)) {
      transformer = (request, memoryId) -> own.apply(first.apply(request, memoryId), memoryId);
      context.chatRequestTransformer = transformer;
    }
    ChatModel plain = context.chatModel;
    if (isUnwrapped(plain, model)) {
      model = proxy(ChatModel.class, plain, request -> last.apply(request, plain.provider()));
      context.chatModel = model;
    }
    StreamingChatModel streaming = context.streamingChatModel;
    if (isUnwrapped(streaming, streamingModel)) {
      streamingModel =
          proxy(
              StreamingChatModel.class,
              streaming,
              request -> last.apply(request, streaming.provider()));
      context.streamingChatModel = streamingModel;
    }
  }

  private static boolean isUnwrapped(@Nullable Object present, @Nullable Object wrapper) {
    return present != null && present != wrapper;
  }

  /** A proxy, since each release of LangChain4j has more methods that take a request. */
  private static <T> T proxy(Class<T> type, T model, UnaryOperator<ChatRequest> rewrite) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          if (arguments != null && arguments[0] instanceof ChatRequest request) {
            arguments[0] = rewrite.apply(request);
          }
          try {
            return method.invoke(model, arguments);
          } catch (InvocationTargetException e) {
            throw e.getTargetException();
          }
        };
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
