package dev.langchain4j.sandbox.kubernetes;

import dev.langchain4j.sandbox.spi.EnvironmentInfo;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * What a pod's labels and annotations say. Other versions read them, so their names are a stored
 * format.
 *
 * @param incarnation the pod's name
 */
record PodRecord(
    String incarnation,
    String instance,
    Optional<String> digest,
    Map<String, String> metadata,
    Instant startedAt)
    implements EnvironmentInfo {
  static final String APPLICATION = "sandbox.langchain4j.dev/application";
  static final String SHARED = "sandbox.langchain4j.dev/shared";
  private static final String INSTANCE = "sandbox.langchain4j.dev/instance";
  private static final String DIGEST = "sandbox.langchain4j.dev/digest";
  private static final String METADATA = "metadata.sandbox.langchain4j.dev/";

  static Map<String, String> labels(EnvironmentRequest request) {
    Map<String, String> labels = new HashMap<>();
    labels.put(APPLICATION, request.application());
    labels.put(INSTANCE, request.instance());
    labels.put(SHARED, String.valueOf(request.shareable()));
    request.digest().ifPresent(digest -> labels.put(DIGEST, digest));
    return labels;
  }

  static Map<String, String> annotations(EnvironmentRequest request) {
    Map<String, String> annotations = new HashMap<>();
    request.spec().metadata().forEach((key, value) -> annotations.put(METADATA + key, value));
    return annotations;
  }

  static EnvironmentInfo of(Pod pod) {
    Map<String, String> labels = pod.getMetadata().getLabels();
    Map<String, String> metadata = new HashMap<>();
    pod.getMetadata()
        .getAnnotations()
        .forEach(
            (key, value) -> {
              if (key.startsWith(METADATA)) {
                metadata.put(key.substring(METADATA.length()), value);
              }
            });
    return new PodRecord(
        pod.getMetadata().getName(),
        labels.getOrDefault(INSTANCE, ""),
        Optional.ofNullable(labels.get(DIGEST)),
        Map.copyOf(metadata),
        Instant.parse(pod.getMetadata().getCreationTimestamp()));
  }
}
