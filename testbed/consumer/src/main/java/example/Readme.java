package example;

import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.sandbox.*;
import dev.langchain4j.sandbox.docker.DockerRuntime;
import dev.langchain4j.service.*;
import java.nio.file.Path;

/** The README's first example, word for word. */
final class Readme {
  private Readme() {}

  static void run(ChatModel model) throws Exception {
    // README_JAVA_BLOCK
  }
}
