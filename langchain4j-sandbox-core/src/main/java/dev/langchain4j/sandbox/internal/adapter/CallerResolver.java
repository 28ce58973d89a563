package dev.langchain4j.sandbox.internal.adapter;

import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.MemoryIds;
import dev.langchain4j.sandbox.internal.javatools.JavaTools;
import dev.langchain4j.sandbox.internal.registry.Registry;
import dev.langchain4j.sandbox.internal.registry.SandboxHandle;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.tool.Caller;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides whose sandbox a call gets. docs/lifecycle.md states the rule. */
public final class CallerResolver {
  /** The invocation parameter that holds a request's own listener. */
  public static final String LISTENER = SandboxListener.class.getName();

  private static final Logger log = LoggerFactory.getLogger(CallerResolver.class);

  private final Registry registry;
  private final InterpreterConfig config;
  private final JavaTools javaTools;
  private final Workflows workflows = new Workflows();
  private final AtomicBoolean warned = new AtomicBoolean();

  CallerResolver(Registry registry, InterpreterConfig config, JavaTools javaTools) {
    this.registry = registry;
    this.config = config;
    this.javaTools = javaTools;
  }

  Caller callerOf(InvocationContext context) {
    Optional<ChatMemoryId> conversation = conversationOf(context);
    Optional<Object> workflow = workflowOf(context, conversation);
    UUID invocation = invocationOf(context);
    SandboxHandle sandbox =
        config.shared != null
            ? config.shared
            : sandboxOf(context, conversation, workflow, invocation)
                .forRequest(Objects.requireNonNullElseGet(context.timestamp(), Instant::now));
    return new Caller(
        sandbox,
        sandbox.conversation().or(() -> conversation),
        invocation,
        config.shared != null
            || (workflow.isPresent() && !config.sandboxPerAgent && !config.runScope),
        Optional.ofNullable(context.invocationParameters())
            .map(
                parameters -> parameters.get(LISTENER) instanceof SandboxListener own ? own : null),
        // Java tools authorise by the context's memory id, so a step's get its workflow's.
        javaTools.boundTo(
            workflow
                .<InvocationContext>map(id -> context.toBuilder().chatMemoryId(id).build())
                .orElse(context)));
  }

  /** The call's sandbox, for the application, which may keep it after the request. */
  SandboxHandle sandboxOf(InvocationContext context) {
    Optional<ChatMemoryId> conversation = conversationOf(context);
    return config.shared != null
        ? config.shared
        : sandboxOf(
            context, conversation, workflowOf(context, conversation), invocationOf(context));
  }

  private SandboxHandle sandboxOf(
      InvocationContext context,
      Optional<ChatMemoryId> conversation,
      Optional<Object> workflow,
      UUID invocation) {
    Map<String, String> metadata = Map.copyOf(config.metadata.apply(context));
    String agent = config.sandboxPerAgent && workflow.isPresent() ? context.interfaceName() : "";
    SandboxHandle sandbox =
        config.runScope || conversation.isEmpty()
            ? registry.run(
                invocation, conversation.orElse(null), specOfRun(context, conversation, metadata))
            : registry.conversation(conversation.get(), agent, metadata);
    return sandbox.forInvocation(invocation);
  }

  /**
   * The application's function is asked now. An approved cell starts its sandbox on the approver's
   * thread, where a function that reads a security context would find the wrong user's.
   */
  private Supplier<SandboxSpec> specOfRun(
      InvocationContext context,
      Optional<ChatMemoryId> conversation,
      Map<String, String> metadata) {
    Supplier<SandboxSpec> usual = () -> registry.specOf(conversation.orElse(null), metadata);
    if (config.specPerRun == null) {
      return usual;
    }
    SandboxSpec.Builder builder =
        Checks.notNull(config.specPerRun.apply(context, usual.get()), "A run's spec").toBuilder();
    metadata.forEach(builder::metadata);
    SandboxSpec chosen = builder.build();
    return () -> chosen;
  }

  /**
   * Call it on the thread that called the AI Service, whose span the call's work then goes under.
   */
  void beginTrace(InvocationContext context) {
    Optional.ofNullable(context.invocationId()).ifPresent(registry.config().tracer::beginRequest);
  }

  private Optional<Object> workflowOf(
      InvocationContext context, Optional<ChatMemoryId> conversation) {
    return workflowId(context).filter(id -> conversation.equals(Optional.of(ChatMemoryId.of(id))));
  }

  private static UUID invocationOf(InvocationContext context) {
    return Objects.requireNonNullElseGet(context.invocationId(), UUID::randomUUID);
  }

  /** Stands for every conversation, to describe the tools before there is one. It runs nothing. */
  Caller anyCaller(InvocationContext context) {
    if (config.shared != null) {
      return callerOf(context);
    }
    UUID invocation = context.invocationId();
    return new Caller(
        config.runScope
            ? registry.run(invocation, null, () -> registry.config().spec)
            : registry.anyConversation(),
        Optional.empty(),
        invocation,
        false,
        Optional.empty(),
        javaTools.boundTo(context));
  }

  /** Ends the call's sandbox, if it has one of its own. */
  void endIfRun(InvocationContext context) {
    if (config.shared == null && (config.runScope || conversationOf(context).isEmpty())) {
      registry.endRun(context.invocationId());
    }
  }

  /** The call's own memory id or, for a workflow's agent that has none, the workflow's. */
  private Optional<ChatMemoryId> conversationOf(InvocationContext context) {
    // Quarkus ends each of its default ids, whatever their source, with the method's name.
    String quarkusSuffix = "#" + context.interfaceName() + "." + context.methodName();
    return Optional.ofNullable(context.chatMemoryId())
        .filter(id -> !MemoryIds.isMadeUp(id))
        .filter(id -> !(id instanceof String text && text.endsWith(quarkusSuffix)))
        .or(() -> workflowId(context))
        .map(ChatMemoryId::of);
  }

  private Optional<Object> workflowId(InvocationContext context) {
    return workflows.idOf(context).filter(id -> !MemoryIds.isMadeUp(id));
  }

  void warnOnceIfUnintended(InvocationContext context, Caller caller) {
    boolean run = config.shared == null && caller.sandbox().key().scope() == SandboxKey.Scope.RUN;
    if (run && !config.runScope && !warned.getAndSet(true)) {
      log.warn(
          "{}.{} has no @MemoryId, so each request gets a sandbox of its own and state does not last between turns. Add a @MemoryId parameter to keep it, use CodeInterpreter.of(sandbox) to share one, or choose Scope.RUN to silence this",
          context.interfaceName(),
          context.methodName());
    }
  }
}
