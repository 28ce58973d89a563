package dev.langchain4j.sandbox.internal.slot;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.StartInfo;
import dev.langchain4j.sandbox.internal.telemetry.Attribution;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/** A {@link StartInfo} as plain values. */
public record StartRecord(
    Optional<String> sandboxId,
    Optional<ChatMemoryId> conversation,
    Map<String, String> metadata,
    Optional<UUID> invocationId)
    implements StartInfo {

  Attribution attribution() {
    return new Attribution(sandboxId, metadata, invocationId);
  }

  /** Leaves the memory id out, so that it reaches no log by accident. */
  @Override
  public String toString() {
    return "Start" + attribution();
  }
}
