package dev.langchain4j.sandbox.internal.telemetry;

import dev.langchain4j.sandbox.internal.Json;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;

/**
 * The sandbox and the AI Service call that a log line or a span is about. It has no memory id,
 * since that is often an e-mail address.
 */
public record Attribution(
    Optional<String> sandboxId, Map<String, String> metadata, Optional<UUID> invocationId) {

  /** For a call whose sandbox is not known. */
  public static Attribution ofCall(Optional<UUID> invocationId) {
    return new Attribution(Optional.empty(), Map.of(), invocationId);
  }

  /** The fields that end a log line. The metadata is a JSON object. */
  @Override
  public String toString() {
    return Incidents.oneLine(
        "[sandbox=%s invocation=%s metadata=%s]"
            .formatted(
                sandboxId.orElse("none"),
                invocationId.map(UUID::toString).orElse("none"),
                Json.MAPPER.valueToTree(new TreeMap<>(metadata))));
  }
}
