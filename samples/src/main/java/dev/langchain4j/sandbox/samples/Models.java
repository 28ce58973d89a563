package dev.langchain4j.sandbox.samples;

import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import dev.langchain4j.sandbox.samples.web.TypedCodeModel;
import java.time.Duration;

/** Chooses a demo's model, and says which it is. */
final class Models {
  /** A model on a laptop's processor is slow. */
  private static final Duration TIMEOUT = Duration.ofMinutes(5);

  private Models() {}

  static boolean isScripted(Options options) {
    return options.variable("OPENAI_API_KEY").isEmpty();
  }

  static ChatModel choose(Options options, ChatModel standIn, Transcript transcript) {
    if (isScripted(options)) {
      transcript.note(
          """
          Model: scripted, because OPENAI_API_KEY is not set. It supplies prepared code;
          every number below is computed in the sandbox.\
          """);
      return standIn;
    }
    transcript.note("Model: " + name(options) + " at " + url(options));
    return OpenAiChatModel.builder()
        .apiKey(options.variable("OPENAI_API_KEY").orElseThrow())
        .baseUrl(url(options))
        .modelName(name(options))
        .timeout(TIMEOUT)
        .build();
  }

  static StreamingChatModel chooseStreaming(Options options, Transcript transcript) {
    if (isScripted(options)) {
      transcript.note("Model: scripted, because OPENAI_API_KEY is not set. It runs what you type.");
      return new TypedCodeModel();
    }
    transcript.note("Model: " + name(options) + " at " + url(options));
    return OpenAiStreamingChatModel.builder()
        .apiKey(options.variable("OPENAI_API_KEY").orElseThrow())
        .baseUrl(url(options))
        .modelName(name(options))
        .timeout(TIMEOUT)
        .build();
  }

  private static String name(Options options) {
    return options.variable("OPENAI_MODEL").orElse("gpt-4o-mini");
  }

  private static String url(Options options) {
    return options.variable("OPENAI_BASE_URL").orElse("https://api.openai.com/v1");
  }
}
