package dev.langchain4j.sandbox.samples;

import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.UserMessage;
import dev.langchain4j.service.tool.ToolExecutionErrorHandler;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;

/**
 * A model analyses one tenant's rows without seeing any. The application runs the query, so the
 * sandbox needs no network and no password, and never holds another tenant's rows.
 */
final class DatabaseDemo implements Demo {
  interface Assistant {
    String chat(@MemoryId String conversation, @UserMessage String message);
  }

  /** An H2 database in memory, with three tenants' made-up invoices. */
  static final String DATABASE =
      "jdbc:h2:mem:;DATABASE_TO_LOWER=TRUE;INIT=RUNSCRIPT FROM 'classpath:dev/langchain4j/sandbox/samples/invoices.sql'";

  private static final String QUERY =
      "select customer, zip, region, amount, issued_on, paid_at from invoices where tenant = ?";
  private static final String TENANT = "acme";
  private static final String QUESTION = "How much is still unpaid, and in which region most?";

  @Override
  public void run(SandboxRegistry sandboxes, Options options, Transcript transcript)
      throws IOException {
    ScriptedModel scripted = new ScriptedModel(Map.of(QUESTION, "invoices_unpaid"));
    Assistant assistant =
        CodeInterpreter.of(sandboxes)
            .attachTo(AiServices.builder(Assistant.class))
            .chatModel(Models.choose(options, scripted, transcript))
            .chatMemoryProvider(id -> MessageWindowChatMemory.withMaxMessages(50))
            .systemMessageProvider(id -> CodeInterpreter.SYSTEM_PROMPT)
            .toolExecutionErrorHandler(ToolExecutionErrorHandler.failInvocationUnlessVisibleToLlm())
            .build();
    Sandbox sandbox = sandboxes.get(ChatMemoryId.of(TENANT));

    try (Connection connection = DriverManager.getConnection(DATABASE);
        PreparedStatement query = connection.prepareStatement(QUERY)) {
      query.setString(1, TENANT);
      try (ResultSet rows = query.executeQuery()) {
        sandbox.files().writeTable("invoices.parquet", rows);
      }
    } catch (SQLException e) {
      throw new IOException(e);
    }

    // The announcement is taken here so that you can read what the model is told.
    String message = QUESTION + "\n" + sandbox.files().announceUploads();
    transcript.says("you", message);
    transcript.says("assistant", assistant.chat(TENANT, message));
    transcript.save("database", sandbox);
  }
}
