package dev.langchain4j.sandbox.samples;

import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.UserMessage;
import dev.langchain4j.service.V;
import dev.langchain4j.service.tool.ToolExecutionErrorHandler;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;

/** A chatbot in which two conversations take turns, each with a kernel and a file of its own. */
final class ChatDemo implements Demo {
  interface Assistant {
    @UserMessage("{{message}}") // Or braces in the user's text would be read as a template.
    String chat(@MemoryId String conversation, @V("message") String message);
  }

  /** The cell is what the scripted model runs. A real model writes its own. */
  private record Turn(String conversation, String question, String cell) {}

  private static final List<Turn> SAMPLE_TURNS =
      List.of(
          new Turn("alice", "How many orders are there, and what is the revenue?", "orders_total"),
          new Turn("bob", "How many of my tickets are still open?", "tickets_open"),
          new Turn("alice", "Chart monthly revenue, and save it as report.csv", "orders_by_month"),
          new Turn("bob", "Which team has the longest median time to close?", "tickets_by_team"),
          new Turn("alice", "Which region led in the best month?", "orders_by_region"),
          new Turn("bob", "Which files and dataframes can you see?", "look_around"));

  @Override
  public void run(SandboxRegistry sandboxes, Options options, Transcript transcript)
      throws IOException {
    List<Turn> turns = options.file().isPresent() ? ownTurns(options) : SAMPLE_TURNS;
    ScriptedModel scripted =
        new ScriptedModel(
            turns.stream().distinct().collect(Collectors.toMap(Turn::question, Turn::cell)));
    ChatModel model = Models.choose(options, scripted, transcript);

    Assistant assistant =
        CodeInterpreter.of(sandboxes)
            .attachTo(AiServices.builder(Assistant.class))
            .chatModel(model)
            .maxToolCallingRoundTrips(15) // A small model can repeat one cell for ever.
            .systemMessageProvider(id -> CodeInterpreter.SYSTEM_PROMPT)
            .chatMemoryProvider(id -> MessageWindowChatMemory.withMaxMessages(50))
            .toolExecutionErrorHandler(ToolExecutionErrorHandler.failInvocationUnlessVisibleToLlm())
            .build();

    if (options.file().isPresent()) {
      sandboxes.get(ChatMemoryId.of("you")).files().upload(options.file().get());
    } else {
      sandboxes.get(ChatMemoryId.of("alice")).files().write("orders.csv", SampleData.orders());
      sandboxes.get(ChatMemoryId.of("bob")).files().write("tickets.csv", SampleData.tickets());
    }

    for (Turn turn : turns) {
      Sandbox sandbox = sandboxes.get(ChatMemoryId.of(turn.conversation()));
      transcript.switchTo(turn.conversation());
      transcript.says(turn.conversation(), turn.question());
      String message = turn.question() + "\n\n" + sandbox.files().announceUploads();
      transcript.says("assistant", assistant.chat(turn.conversation(), message.strip()));
      transcript.saveCharts();
    }

    transcript.note("");
    for (String conversation : turns.stream().map(Turn::conversation).distinct().toList()) {
      transcript.save(conversation, sandboxes.get(ChatMemoryId.of(conversation)));
    }
  }

  private static List<Turn> ownTurns(Options options) {
    List<String> questions =
        options.questions().isEmpty() ? List.of("What is in my file?") : options.questions();
    return questions.stream().map(text -> new Turn("you", text.strip(), "profile")).toList();
  }
}
