package dev.langchain4j.sandbox.pandastack;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.spi.EnvironmentInfo;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What the service lists of a microVM. Other versions read its metadata, so the keys are a stored
 * format.
 *
 * @param over whether it has stopped, or is too old to hold a live sandbox. The sweep needs this
 *     for one that takes no commands, since each attempt restarts its TTL
 */
record MicroVmInfo(
    String incarnation,
    String application,
    String instance,
    Optional<String> digest,
    Map<String, String> metadata,
    Instant startedAt,
    boolean over)
    implements EnvironmentInfo {
  /** Longer than a start takes, and than a supervisor outlasts its lifetime. */
  static final Duration GRACE = Duration.ofMinutes(10);

  private static final String LIFETIME = "langchain4j.lifetime-seconds";
  private static final String APPLICATION = "langchain4j.application";
  private static final String INSTANCE = "langchain4j.instance";
  private static final String DIGEST = "langchain4j.digest";
  private static final String METADATA = "langchain4j.metadata.";

  static Map<String, String> labels(EnvironmentRequest request) {
    Map<String, String> labels = new HashMap<>();
    labels.put(APPLICATION, request.application());
    labels.put(INSTANCE, request.instance());
    labels.put(LIFETIME, String.valueOf(request.spec().lifetime().toSeconds()));
    request.digest().ifPresent(digest -> labels.put(DIGEST, digest));
    request.spec().metadata().forEach((key, value) -> labels.put(METADATA + key, value));
    return labels;
  }

  /** Empty for a microVM that this library did not make. */
  static Optional<MicroVmInfo> of(JsonNode row) {
    JsonNode labels = row.path("metadata");
    if (!labels.has(APPLICATION)) {
      return Optional.empty();
    }
    Map<String, String> metadata = new HashMap<>();
    for (Map.Entry<String, JsonNode> label : labels.properties()) {
      if (label.getKey().startsWith(METADATA)) {
        metadata.put(label.getKey().substring(METADATA.length()), label.getValue().asText());
      }
    }
    Instant created = Instant.parse(row.path("created_at").asText());
    Instant end = created.plus(GRACE).plusSeconds(labels.path(LIFETIME).asLong()).plus(GRACE);
    return Optional.of(
        new MicroVmInfo(
            row.path("id").asText(),
            labels.path(APPLICATION).asText(),
            labels.path(INSTANCE).asText(),
            Optional.ofNullable(labels.path(DIGEST).textValue()),
            Map.copyOf(metadata),
            created,
            hasStopped(row) || end.isBefore(Instant.now())));
  }

  /** A sandbox that began on it now would be taken for {@link #over} before its lifetime ends. */
  boolean isTooOldToStart() {
    return startedAt.plus(GRACE).isBefore(Instant.now());
  }

  static boolean hasStopped(JsonNode row) {
    return Set.of("failed", "stopping", "deleted").contains(row.path("status").asText());
  }
}
