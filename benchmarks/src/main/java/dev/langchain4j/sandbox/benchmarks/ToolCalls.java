package dev.langchain4j.sandbox.benchmarks;

import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.SandboxRegistry;
import java.util.UUID;

/** Calls the {@code @Tool} method with the context that an AI Service would give it. */
public final class ToolCalls {
  private final CodeInterpreter interpreter;

  public ToolCalls(SandboxRegistry registry) {
    interpreter = CodeInterpreter.of(registry);
  }

  public CodeResult runPython(String conversation, String code) {
    return interpreter.runPython(
        code,
        InvocationContext.builder()
            .invocationId(UUID.randomUUID())
            .interfaceName("Assistant")
            .methodName("chat")
            .chatMemoryId(conversation)
            .invocationParameters(new InvocationParameters())
            .build());
  }
}
