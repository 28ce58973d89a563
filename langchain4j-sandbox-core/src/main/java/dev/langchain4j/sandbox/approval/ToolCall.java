package dev.langchain4j.sandbox.approval;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Language;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/** A model's call of a tool that runs code, before it runs. */
public interface ToolCall {
  /** Absent where the call has no memory id. */
  Optional<ChatMemoryId> conversation();

  /** The AI Service call that it belongs to. */
  UUID invocationId();

  /** Such as {@code run_python}. */
  String tool();

  Language language();

  /** The code as the model sent it. It is untrusted text. */
  String code();

  /** The sandbox's metadata, such as its tenant. */
  Map<String, String> metadata();
}
