package dev.langchain4j.sandbox.samples;

import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.approval.Approvals;
import dev.langchain4j.sandbox.approval.Decision;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.tool.ToolExecutionErrorHandler;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;

/** A person reads each cell before it runs. The model is told of a refusal, and its reason. */
final class ApprovalDemo implements Demo {
  interface Assistant {
    String chat(String message);
  }

  private static final String TOTAL = "What is the revenue in orders.csv?";
  private static final String TIDY = "Now tidy up: delete orders.csv.";

  @Override
  public void run(SandboxRegistry sandboxes, Options options, Transcript transcript)
      throws IOException {
    ScriptedModel scripted = new ScriptedModel(Map.of(TOTAL, "orders_total", TIDY, "tidy_up"));

    try (Sandbox sandbox = sandboxes.open()) {
      sandbox.files().write("orders.csv", SampleData.orders());
      AtomicReference<Approvals> approvals = new AtomicReference<>();
      CodeInterpreter interpreter =
          CodeInterpreter.builder()
              .sandbox(sandbox)
              .approvalPolicy(call -> Decision.ask())
              .onApprovalRequest(
                  request -> ask(request, Objects.requireNonNull(approvals.get()), transcript))
              .build();
      approvals.set(interpreter.approvals());
      Assistant assistant =
          interpreter
              .attachTo(AiServices.builder(Assistant.class))
              .chatModel(Models.choose(options, scripted, transcript))
              .systemMessageProvider(id -> CodeInterpreter.SYSTEM_PROMPT)
              .chatMemory(MessageWindowChatMemory.withMaxMessages(50))
              .toolExecutionErrorHandler(
                  ToolExecutionErrorHandler.failInvocationUnlessVisibleToLlm())
              .build();

      for (String question : List.of(TOTAL, TIDY)) {
        transcript.says("you", question);
        transcript.says("assistant", assistant.chat(question));
      }
      transcript.save("approval", sandbox);
    }
  }

  private static void ask(ApprovalRequest request, Approvals approvals, Transcript transcript) {
    if (transcript.confirms("Run this code?\n" + request.code().indent(4).stripTrailing())) {
      approvals.approve(request.id());
    } else {
      approvals.deny(request.id(), "the person at the terminal said no");
    }
  }
}
