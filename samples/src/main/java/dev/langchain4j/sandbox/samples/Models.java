package dev.langchain4j.sandbox.samples;

import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.openai.OpenAiChatModel;
import java.time.Duration;
import java.util.Optional;

/** Chooses a demo's model, and says which it is. */
final class Models {
  private Models() {}

  static ChatModel choose(Options options, ScriptedModel standIn, Transcript transcript) {
    Optional<String> key = options.variable("OPENAI_API_KEY");
    if (key.isEmpty()) {
      transcript.note(
          """
          Model: scripted, because OPENAI_API_KEY is not set. It supplies prepared code;
          every number below is computed in the sandbox.\
          """);
      return standIn;
    }
    String name = options.variable("OPENAI_MODEL").orElse("gpt-4o-mini");
    String url = options.variable("OPENAI_BASE_URL").orElse("https://api.openai.com/v1");
    transcript.note("Model: " + name + " at " + url);
    return OpenAiChatModel.builder()
        .apiKey(key.get())
        .baseUrl(url)
        .modelName(name)
        .timeout(Duration.ofMinutes(5)) // A model on a laptop's processor is slow.
        .build();
  }
}
