package dev.langchain4j.sandbox.local;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.SampleCode;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.skills.FileSystemSkillLoader;
import dev.langchain4j.skills.Skills;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** One folder of skills, given both to LangChain4j's own module and to the sandbox. */
@Timeout(120)
class LangChain4jSkillsIT {
  interface Assistant {
    String chat(String message);
  }

  /** Activates the skill, then runs the script that it names, from the folder that it was told. */
  private static final class SkillUser implements ChatModel {
    @Override
    public ChatResponse doChat(ChatRequest request) {
      ChatMessage last = request.messages().get(request.messages().size() - 1);
      AiMessage reply;
      if (!(last instanceof ToolExecutionResultMessage result)) {
        reply = call("activate_skill", "skill_name", "greeting");
      } else if (result.toolName().equals("activate_skill")) {
        String folder =
            find("greeting \\((\\S+)/SKILL.md", request.toolSpecifications().toString());
        reply = call("run_shell", "command", folder + "/" + find("Run (\\S+)", result.text()));
      } else {
        reply = AiMessage.from(result.text());
      }
      return ChatResponse.builder().aiMessage(reply).build();
    }

    private static String find(String pattern, String text) {
      return Pattern.compile(pattern).matcher(text).results().findFirst().orElseThrow().group(1);
    }

    private static AiMessage call(String tool, String argument, String value) {
      String arguments = Json.object().put(argument, value).toString();
      return AiMessage.from(
          ToolExecutionRequest.builder().id(tool).name(tool).arguments(arguments).build());
    }
  }

  @Test
  void should_run_the_script_of_an_activated_skill_in_the_sandbox(@TempDir Path folder) {
    SampleCode.skill(folder, "greeting", "Greets.", "import os; print('on', os.uname().nodename)");
    Skills skills = Skills.from(FileSystemSkillLoader.loadSkills(folder));
    try (SandboxRegistry sandboxes =
        SandboxRegistry.builder()
            .runtime(ThisMachine.namespaces())
            .spec(SandboxSpec.builder().skills(folder).build())
            .build()) {
      Assistant assistant =
          CodeInterpreter.of(sandboxes)
              .attachTo(AiServices.builder(Assistant.class).toolProvider(skills.toolProvider()))
              .chatModel(new SkillUser())
              .build();

      assertThat(assistant.chat("Greet me")).startsWith("on sandbox");
    }
  }
}
