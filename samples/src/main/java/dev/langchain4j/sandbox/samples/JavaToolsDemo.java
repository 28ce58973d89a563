package dev.langchain4j.sandbox.samples;

import dev.langchain4j.agent.tool.P;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.tool.ToolExecutionErrorHandler;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** One cell loops over the application's Java methods, and the model never reads their data. */
final class JavaToolsDemo implements Demo {
  interface Assistant {
    String chat(String message);
  }

  /** What the application lets code call. */
  public static final class Accounts {
    @Tool("The names of all teams")
    public List<String> teams() {
      return SampleData.TEAMS;
    }

    @Tool("A team's expense claims in one quarter, as CSV with a header")
    public String expenses(
        @P(name = "team", value = "A team's name") String team,
        @P(name = "quarter", value = "From 1 to 4") int quarter) {
      return SampleData.expenses(team, quarter);
    }
  }

  private static final String QUESTION = "Which team claimed the most this year?";

  @Override
  public void run(SandboxRegistry sandboxes, Options options, Transcript transcript)
      throws IOException {
    ScriptedModel scripted = new ScriptedModel(Map.of(QUESTION, "expenses_looked_up"));
    try (Sandbox sandbox = sandboxes.open()) {
      Assistant assistant =
          CodeInterpreter.builder()
              .sandbox(sandbox)
              .javaTools(new Accounts())
              .build()
              .attachTo(AiServices.builder(Assistant.class))
              .chatModel(Models.choose(options, scripted, transcript))
              .systemMessageProvider(id -> CodeInterpreter.SYSTEM_PROMPT)
              .toolExecutionErrorHandler(
                  ToolExecutionErrorHandler.failInvocationUnlessVisibleToLlm())
              .build();

      transcript.says("you", QUESTION);
      transcript.says("assistant", assistant.chat(QUESTION));
      transcript.save("tools", sandbox);
    }
  }
}
