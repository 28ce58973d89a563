package dev.langchain4j.sandbox.samples;

import dev.langchain4j.data.document.Metadata;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.rag.DefaultRetrievalAugmentor;
import dev.langchain4j.rag.RetrievalAugmentor;
import dev.langchain4j.rag.content.Content;
import dev.langchain4j.rag.query.Query;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.rag.WorkspaceRetrievalAugmentor;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.tool.ToolExecutionErrorHandler;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Retrieved documents arrive as files, so code reads every figure and the model retypes none. */
final class RagDemo implements Demo {
  interface Assistant {
    String chat(String message);
  }

  private static final String QUESTION = "What did Delivery claim this year, and mostly for what?";

  @Override
  public void run(SandboxRegistry sandboxes, Options options, Transcript transcript)
      throws IOException {
    ScriptedModel scripted = new ScriptedModel(Map.of(QUESTION, "expenses_retrieved"));
    RetrievalAugmentor retrieval =
        DefaultRetrievalAugmentor.builder().contentRetriever(RagDemo::search).build();

    try (Sandbox sandbox = sandboxes.open()) {
      CodeInterpreter interpreter = CodeInterpreter.of(sandbox);
      Assistant assistant =
          interpreter
              .attachTo(AiServices.builder(Assistant.class))
              .chatModel(Models.choose(options, scripted, transcript))
              .systemMessageProvider(id -> CodeInterpreter.SYSTEM_PROMPT)
              .retrievalAugmentor(WorkspaceRetrievalAugmentor.of(retrieval, interpreter))
              .toolExecutionErrorHandler(
                  ToolExecutionErrorHandler.failInvocationUnlessVisibleToLlm())
              .build();

      transcript.says("you", QUESTION);
      transcript.says("assistant", assistant.chat(QUESTION));
      transcript.save("rag", sandbox);
    }
  }

  /** Finds a team's quarterly reports by its name. An embedding store would go here. */
  private static List<Content> search(Query query) {
    List<Content> found = new ArrayList<>();
    for (String team : SampleData.TEAMS) {
      for (int quarter = 1; quarter <= 4 && query.text().contains(team); quarter++) {
        Metadata source = Metadata.from("file_name", team + "-Q" + quarter + ".csv");
        found.add(Content.from(TextSegment.from(SampleData.expenses(team, quarter), source)));
      }
    }
    return found;
  }
}
