package dev.langchain4j.sandbox.metrics;

import dev.langchain4j.sandbox.internal.Checks;
import io.micrometer.core.instrument.Tags;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes a tag of one metadata key, with a bounded number of values. The same metadata always gets
 * the same tag, so a gauge goes down where it went up.
 */
final class MetadataTag {
  private static final List<String> TAKEN =
      List.of("action", "cause", "language", "reason", "status");

  private final String key;
  private final int maxValues;
  private final Set<String> values = new HashSet<>();

  MetadataTag(String key, int maxValues) {
    if (TAKEN.contains(Checks.notBlank(key, "metadataKey"))) {
      throw new IllegalArgumentException(
          "The meters have the tags " + TAKEN + " already, so choose another metadata key");
    }
    this.key = key;
    this.maxValues = Checks.atLeast(maxValues, 1, "maxValues");
  }

  Tags of(Map<String, String> metadata) {
    String value = metadata.getOrDefault(key, "");
    return Tags.of(key, value.isEmpty() ? "_none" : admit(value) ? value : "_other");
  }

  private synchronized boolean admit(String value) {
    return values.contains(value) || (values.size() < maxValues && values.add(value));
  }
}
