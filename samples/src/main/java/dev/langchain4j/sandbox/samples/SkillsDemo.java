package dev.langchain4j.sandbox.samples;

import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.UserMessage;
import dev.langchain4j.service.tool.ToolExecutionErrorHandler;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Two tenants share the application's Python module, and each has a skill of its own. All come from
 * the resource folder {@code application}, so they would work from a jar too.
 */
final class SkillsDemo implements Demo {
  interface Assistant {
    String chat(@MemoryId String tenant, @UserMessage String message);
  }

  /** {@code cell} is the scripted model's answer to the question. */
  private record Tenant(String name, String question, String cell) {}

  private static final List<Tenant> TENANTS =
      List.of(
          new Tenant("north", "What bonus is due on orders.csv?", "skill_bonus"),
          new Tenant("south", "What rebate do we owe on orders.csv?", "skill_rebate"));

  @Override
  public void configure(SandboxRegistry.Builder registry, Options options, Transcript transcript) {
    SandboxSpec common =
        SandboxSpec.builder()
            .pythonPackage(SkillsDemo.class.getResource("application/shop.py"))
            .build();
    Map<ChatMemoryId, SandboxSpec> specs = new HashMap<>();
    for (Tenant tenant : TENANTS) {
      specs.put(
          ChatMemoryId.of(tenant.name()),
          common.toBuilder()
              .skills(SkillsDemo.class.getResource("application/" + tenant.name()))
              .build());
    }
    registry
        .spec(common)
        .specPerConversation(id -> specs.getOrDefault(id, common))
        .listener(transcript);
  }

  @Override
  public void run(SandboxRegistry sandboxes, Options options, Transcript transcript)
      throws IOException {
    Map<String, String> cells = new HashMap<>();
    TENANTS.forEach(tenant -> cells.put(tenant.question(), tenant.cell()));
    Assistant assistant =
        CodeInterpreter.of(sandboxes)
            .attachTo(AiServices.builder(Assistant.class))
            .chatModel(Models.choose(options, new ScriptedModel(cells), transcript))
            .chatMemoryProvider(id -> MessageWindowChatMemory.withMaxMessages(40))
            .systemMessageProvider(id -> CodeInterpreter.SYSTEM_PROMPT)
            .toolExecutionErrorHandler(ToolExecutionErrorHandler.failInvocationUnlessVisibleToLlm())
            .build();

    for (Tenant tenant : TENANTS) {
      Sandbox sandbox = sandboxes.get(ChatMemoryId.of(tenant.name()));
      sandbox.files().write("orders.csv", SampleData.orders());
      transcript.says(tenant.name(), tenant.question());
      transcript.says("assistant", assistant.chat(tenant.name(), tenant.question()));
      transcript.save(tenant.name(), sandbox);
    }
  }
}
