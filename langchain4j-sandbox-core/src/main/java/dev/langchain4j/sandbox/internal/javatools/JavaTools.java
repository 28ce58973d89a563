package dev.langchain4j.sandbox.internal.javatools;

import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.internal.network.JavaToolHandler;
import dev.langchain4j.sandbox.internal.network.ServiceSupport;
import dev.langchain4j.sandbox.internal.registry.Registry;
import dev.langchain4j.sandbox.internal.registry.SandboxHandle;
import dev.langchain4j.sandbox.spi.Service;
import dev.langchain4j.service.tool.AiServiceTool;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderRequest;
import dev.langchain4j.service.tool.ToolProviderResult;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The tools that an interpreter lets code call: fixed ones, and a provider's for each call. */
public final class JavaTools {
  private final Map<String, JavaTool> fixed = new TreeMap<>();
  private final @Nullable ToolProvider provider;
  private final int maxCalls;
  private final Registry registry;

  /** {@code maxCalls} bounds the calls of one cell. */
  public JavaTools(
      List<JavaTool> tools, @Nullable ToolProvider provider, int maxCalls, Registry registry) {
    tools.forEach(tool -> tool.addTo(fixed));
    this.provider = provider;
    this.maxCalls = maxCalls;
    this.registry = registry;
    requireSupport();
  }

  /** With a lazy start, this is known only when a cell is about to run. */
  private void requireSupport() {
    if (!isEmpty()) {
      registry.knownCapabilities().ifPresent(known -> ServiceSupport.require(Service.TOOLS, known));
    }
  }

  private boolean isEmpty() {
    return fixed.isEmpty() && provider == null;
  }

  public Bound boundTo(InvocationContext context) {
    return new Bound(context);
  }

  /** For a cell that was approved after its AI Service call had ended. */
  public Bound boundToCallerOf(ApprovalRequest request) {
    return boundTo(
        InvocationContext.builder()
            .invocationId(request.invocationId())
            .chatMemoryId(request.conversation().map(ChatMemoryId::value).orElse("default"))
            .invocationParameters(new InvocationParameters())
            .timestamp(request.requestedAt())
            .build());
  }

  /** The tools of one call. Who calls is fixed here, before any code runs. */
  public final class Bound {
    private final InvocationContext context;

    private Bound(InvocationContext context) {
      this.context = context;
    }

    public List<String> documentation() {
      return byName().values().stream().map(JavaTool::documentation).toList();
    }

    /** What answers one cell's calls. Null if there are no tools. */
    public @Nullable JavaToolHandler handler(SandboxHandle sandbox, JavaToolCalls.Gate gate) {
      requireSupport();
      return isEmpty() ? null : new JavaToolCalls(this::byName, context, maxCalls, sandbox, gate);
    }

    private Map<String, JavaTool> byName() {
      if (provider == null) {
        return fixed;
      }
      // A provider's request must have a message, and a call outside an AI Service has none.
      UserMessage message =
          Objects.requireNonNullElseGet(context.userMessage(), () -> UserMessage.from("Run code"));
      ToolProviderResult provided =
          provider.provideTools(
              ToolProviderRequest.builder()
                  .invocationContext(context)
                  .userMessage(message)
                  .build());
      Map<String, JavaTool> all = new TreeMap<>(fixed);
      if (provided != null) {
        for (AiServiceTool tool : provided.aiServiceTools()) {
          new JavaTool(tool.toolSpecification(), tool.toolExecutor(), Object.class).addTo(all);
        }
      }
      return all;
    }
  }
}
