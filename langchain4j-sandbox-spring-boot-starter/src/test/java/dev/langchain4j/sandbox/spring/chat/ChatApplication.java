package dev.langchain4j.sandbox.spring.chat;

import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.memory.chat.ChatMemoryProvider;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.sandbox.contract.ScriptedChatServer;
import dev.langchain4j.sandbox.spring.WithCodeInterpreter;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.TokenStream;
import dev.langchain4j.service.UserMessage;
import dev.langchain4j.service.spring.AiService;
import dev.langchain4j.service.spring.AiServiceWiringMode;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderResult;
import java.util.List;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.stereotype.Component;

/** An application as a user of LangChain4j's starter writes it, with tools of its own. */
@SpringBootApplication
public class ChatApplication {
  @AiService
  @WithCodeInterpreter
  public interface Assistant {
    String chat(@MemoryId String conversation, @UserMessage String message);

    TokenStream stream(@MemoryId String conversation, @UserMessage String message);

    String attach(
        @MemoryId String conversation,
        @UserMessage String message,
        @UserMessage List<Content> files);

    String once(String message);
  }

  @AiService(wiringMode = AiServiceWiringMode.EXPLICIT, chatModel = "model")
  @WithCodeInterpreter("codeInterpreter")
  public interface Calculator {
    String calculate(String message);
  }

  @AiService
  public interface Titles {
    String title(String message);
  }

  @Component
  public static class Stock {
    @Tool
    public int stock() {
      return 7;
    }
  }

  @Bean
  ToolProvider weather() {
    return request ->
        ToolProviderResult.builder()
            .add(ToolSpecification.builder().name("weather").build(), (call, id) -> "rain")
            .build();
  }

  @Bean
  ScriptedChatServer server() {
    return new ScriptedChatServer();
  }

  @Bean
  ChatModel model(ScriptedChatServer server) {
    return server.model();
  }

  @Bean
  StreamingChatModel streamingModel(ScriptedChatServer server) {
    return server.streamingModel();
  }

  @Bean
  ChatMemoryProvider memories() {
    return id -> MessageWindowChatMemory.withMaxMessages(50);
  }
}
