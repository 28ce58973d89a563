package dev.langchain4j.sandbox.samples;

import dev.langchain4j.agentic.Agent;
import dev.langchain4j.agentic.AgenticServices;
import dev.langchain4j.agentic.observability.AgentListener;
import dev.langchain4j.agentic.observability.AgentRequest;
import dev.langchain4j.agentic.observability.AgentResponse;
import dev.langchain4j.agentic.supervisor.SupervisorAgent;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.service.UserMessage;
import dev.langchain4j.service.V;
import dev.langchain4j.service.tool.ToolExecutionErrorHandler;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Two agents share one kernel, so a dataframe passes between them and never through a prompt. */
final class AgentsDemo implements Demo {
  public interface Researcher {
    @Agent(name = "researcher", value = "Loads and cleans data, and says which variable holds it")
    @UserMessage("{{task}}")
    String research(@V("task") String task);
  }

  public interface Analyst {
    @Agent(name = "analyst", value = "Computes and charts from a variable that the researcher made")
    @UserMessage("{{task}}")
    String analyse(@V("task") String task);
  }

  private static final String QUESTION =
      "In tickets.csv, which team closes the smallest share of its closed tickets within an hour?";
  private static final String RESEARCH = "Load the closed tickets from tickets.csv.";
  private static final String ANALYSIS = "From researcher_closed, chart the share within an hour.";

  @Override
  public void run(SandboxRegistry sandboxes, Options options, Transcript transcript)
      throws IOException {
    ChatModel model =
        Models.choose(
            options,
            new ScriptedModel(Map.of(RESEARCH, "tickets_closed", ANALYSIS, "tickets_in_an_hour")),
            transcript);
    ChatModel planner =
        Models.isScripted(options)
            ? new ScriptedPlanner(
                List.of(Map.entry("researcher", RESEARCH), Map.entry("analyst", ANALYSIS)))
            : model;

    try (Sandbox shared = sandboxes.open()) {
      shared.files().write("tickets.csv", SampleData.tickets());
      CodeInterpreter interpreter = CodeInterpreter.of(shared);
      SupervisorAgent manager =
          AgenticServices.supervisorBuilder()
              .chatModel(planner)
              .subAgents(
                  agent(Researcher.class, model, interpreter, transcript),
                  agent(Analyst.class, model, interpreter, transcript))
              .build();

      transcript.says("you", QUESTION);
      transcript.says("assistant", manager.invoke(QUESTION));
      transcript.save("agents", shared);
    }
  }

  private static <T> T agent(
      Class<T> role, ChatModel model, CodeInterpreter interpreter, Transcript transcript) {
    return AgenticServices.agentBuilder(role)
        .chatModel(model)
        .systemMessage(CodeInterpreter.SYSTEM_PROMPT)
        .toolProvider(interpreter.toolProvider())
        .toolArgumentsErrorHandler(interpreter.argumentsErrorHandler())
        .toolExecutionErrorHandler(ToolExecutionErrorHandler.failInvocationUnlessVisibleToLlm())
        .listener(
            new AgentListener() {
              @Override
              public void beforeAgentInvocation(AgentRequest request) {
                transcript.says(
                    "manager to " + request.agentName(), "" + request.inputs().get("task"));
              }

              @Override
              public void afterAgentInvocation(AgentResponse response) {
                transcript.says(response.agentName(), "" + response.output());
              }
            })
        .build();
  }
}
