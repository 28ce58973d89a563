package dev.langchain4j.sandbox.internal.tools;

import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.internal.lifecycle.SandboxHandle;
import dev.langchain4j.sandbox.internal.registry.Registry;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides whose sandbox a call gets. */
final class Scopes {
  private static final Logger log = LoggerFactory.getLogger(Scopes.class);

  private final Registry registry;
  private final InterpreterConfig config;
  private final AtomicBoolean warned = new AtomicBoolean();

  Scopes(Registry registry, InterpreterConfig config) {
    this.registry = registry;
    this.config = config;
  }

  /** LangChain4j gives every call without a memory id the id "default", so that one is nobody's. */
  static Optional<ChatMemoryId> conversationOf(InvocationContext context) {
    Predicate<Object> real = id -> !id.equals("default");
    return AgenticIds.of(context)
        .filter(real)
        .or(() -> Optional.ofNullable(context.chatMemoryId()).filter(real))
        .map(ChatMemoryId::of);
  }

  boolean isRun(InvocationContext context) {
    return config.shared == null && (config.runScope || conversationOf(context).isEmpty());
  }

  SandboxHandle sandboxFor(InvocationContext context) {
    if (config.shared != null) {
      return config.shared;
    }
    Optional<ChatMemoryId> conversation = conversationOf(context);
    Map<String, String> metadata = Map.copyOf(config.metadata.apply(context));
    if (isRun(context)) {
      UUID invocation = Objects.requireNonNullElseGet(context.invocationId(), UUID::randomUUID);
      return registry.run(invocation, conversation.orElse(null), metadata);
    }
    boolean own = config.sandboxPerAgent && AgenticIds.of(context).isPresent();
    return registry.conversation(
        conversation.orElseThrow(), own ? context.interfaceName() : "", metadata);
  }

  void warnOnceIfUnintended(InvocationContext context) {
    if (!config.runScope && isRun(context) && !warned.getAndSet(true)) {
      log.warn(
          "{}.{} has no @MemoryId, so each request gets a sandbox of its own and state does not last between turns. Add a @MemoryId parameter to keep it, use CodeInterpreter.of(sandbox) to share one, or choose Scope.RUN to silence this",
          context.interfaceName(),
          context.methodName());
    }
  }
}
