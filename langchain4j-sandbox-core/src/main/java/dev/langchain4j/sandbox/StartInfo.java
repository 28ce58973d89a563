package dev.langchain4j.sandbox;

import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/** Says whose start an event is about. Immutable. */
public interface StartInfo {
  /** The sandbox's {@linkplain SandboxInfo#id() id}. Absent if the runtime made none. */
  Optional<String> sandboxId();

  /** Absent where there is no memory id. */
  Optional<ChatMemoryId> conversation();

  /** The metadata of the spec. Empty if the start failed before a spec was chosen. */
  Map<String, String> metadata();

  /** The AI Service call that needed the sandbox. Absent if the application did. */
  Optional<UUID> invocationId();
}
