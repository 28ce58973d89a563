package dev.langchain4j.sandbox;

import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/** Says which cell an event is about, and whose it is. */
public interface CellInfo {
  /** Unique to this run of the cell. The journal finds a past execution by it. */
  String id();

  /** The language that it ran as. */
  Language language();

  /** The code as it was submitted. */
  String code();

  /** Absent where there is no memory id, as in a sandbox from {@link SandboxRegistry#open()}. */
  Optional<ChatMemoryId> conversation();

  /** The AI Service call that ran the cell. Absent if the application ran it. */
  Optional<UUID> invocationId();

  /**
   * The {@linkplain SandboxInfo#id() id} of the sandbox that ran it. Absent in an execution that is
   * read back from a journal or an approval request.
   */
  default Optional<String> sandboxId() {
    return Optional.empty();
  }

  /** That sandbox's metadata, such as its tenant. Empty in an execution that is read back. */
  default Map<String, String> metadata() {
    return Map.of();
  }
}
