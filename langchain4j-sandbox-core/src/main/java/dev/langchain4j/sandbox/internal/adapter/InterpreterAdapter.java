package dev.langchain4j.sandbox.internal.adapter;

import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.observability.api.event.AiServiceEvent;
import dev.langchain4j.observability.api.event.AiServiceStartedEvent;
import dev.langchain4j.observability.api.listener.AiServiceListener;
import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.approval.Approvals;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.approval.ApprovalService;
import dev.langchain4j.sandbox.internal.javatools.JavaTools;
import dev.langchain4j.sandbox.internal.registry.Registry;
import dev.langchain4j.sandbox.internal.telemetry.Attribution;
import dev.langchain4j.sandbox.internal.tool.Caller;
import dev.langchain4j.sandbox.internal.tool.ToolDispatcher;
import dev.langchain4j.sandbox.internal.tool.ToolResult;
import dev.langchain4j.sandbox.internal.tool.ToolTable;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.tool.ToolProvider;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What is behind a {@code CodeInterpreter}: it joins the parts, and speaks LangChain4j for them.
 */
public final class InterpreterAdapter {
  private final InterpreterConfig config;
  private final Registry registry;
  private final CallerResolver callers;
  private final ApprovalService approvals;
  private final ToolTable tools;
  private final ToolDispatcher dispatcher;

  public InterpreterAdapter(InterpreterConfig config) {
    this.config = config;
    registry = Checks.notNull(config.registry, "registry or sandbox");
    JavaTools javaTools =
        new JavaTools(config.javaTools, config.javaToolProvider, config.maxJavaToolCalls, registry);
    callers = new CallerResolver(registry, config, javaTools);
    approvals =
        new ApprovalService(
            registry,
            new ApprovalService.Settings(
                config.policy,
                config.javaToolPolicy,
                config.resetPolicy,
                config.onApprovalRequest,
                config.approvalStore,
                config.approvalWait,
                config.approvalExpiry,
                config.shared),
            javaTools);
    ToolTable.Settings settings =
        new ToolTable.Settings(
            config.languages,
            config.resetTool,
            config.sendImages,
            config.previewUploads,
            config.maxCharacters,
            config.instructions);
    tools = new ToolTable(settings, registry, approvals);
    dispatcher = new ToolDispatcher(tools, settings, approvals);
  }

  /** {@code arguments} alternates names and values. */
  public ToolResult call(String tool, InvocationContext context, @Nullable Object... arguments) {
    Map<String, @Nullable Object> byName = new HashMap<>();
    for (int i = 0; i < arguments.length; i += 2) {
      byName.put(String.valueOf(arguments[i]), arguments[i + 1]);
    }
    Caller caller = null;
    try {
      caller = callers.callerOf(context);
      callers.warnOnceIfUnintended(context, caller);
      return dispatcher.call(tool, byName, caller);
    } catch (RuntimeException e) {
      // LangChain4j would pass the exception's message to the model.
      Optional<UUID> invocation = Optional.ofNullable(context).map(InvocationContext::invocationId);
      return dispatcher.failure(
          e,
          caller == null
              ? Attribution.ofCall(invocation)
              : caller.sandbox().attribution(invocation));
    }
  }

  /** {@code methods} has a {@code @Tool} method for each tool of the table. */
  public ToolProvider toolProvider(Object methods) {
    return new InterpreterToolProvider(methods, tools, callers, config.startWithRequest);
  }

  /** Adds attachments, announcements, images and the answer to a wrong tool name to a service. */
  public void hookInto(AiServices<?> builder) {
    ServiceHooks.of(builder)
        .ifPresent(hooks -> new AttachedService(config, callers, tools, hooks).addTo(builder));
  }

  /** They hear an AI Service call start, on its caller's thread, and every way in which it ends. */
  public List<AiServiceListener<?>> listeners() {
    List<AiServiceListener<?>> listeners =
        new ArrayList<>(InvocationListener.forEveryEnd(this::end));
    listeners.add(
        new InvocationListener<>(
            AiServiceStartedEvent.class, event -> callers.beginTrace(event.invocationContext())));
    return List.copyOf(listeners);
  }

  private void end(AiServiceEvent event) {
    InvocationContext context = event.invocationContext();
    registry.config().tracer.endRequest(context.invocationId());
    callers.endIfRun(context);
    approvals.abandon(context.invocationId());
  }

  /** {@code methods} is as for {@link #toolProvider}. */
  public DirectCalls directCalls(Object methods, Function<ToolResult, CodeResult> results) {
    return new DirectCalls(
        new InterpreterToolProvider(methods, tools, callers, false), callers, results);
  }

  public Sandbox sandboxFor(InvocationContext context) {
    return callers.sandboxOf(Checks.notNull(context, "context"));
  }

  public Approvals approvals() {
    return approvals;
  }
}
