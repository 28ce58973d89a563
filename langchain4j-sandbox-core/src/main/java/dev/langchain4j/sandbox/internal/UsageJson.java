package dev.langchain4j.sandbox.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.Usage;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A {@link Usage} as the supervisor sends it and the journal stores it. */
public final class UsageJson {
  private static final String CPU = "cpuNanos";
  private static final String PEAK = "peakBytes";

  private UsageJson() {}

  /** Adds the figures that are known. */
  public static void write(Usage usage, ObjectNode json) {
    usage.cpuTime().ifPresent(time -> json.put(CPU, time.toNanos()));
    usage.peakMemoryBytes().ifPresent(bytes -> json.put(PEAK, bytes));
  }

  /** A figure that is missing, or is not a count, is unknown. */
  public static Usage read(JsonNode json) {
    Long nanos = count(json.path(CPU));
    return Usage.of(nanos == null ? null : Duration.ofNanos(nanos), count(json.path(PEAK)));
  }

  private static @Nullable Long count(JsonNode value) {
    boolean valid = value.isIntegralNumber() && value.canConvertToLong() && value.asLong() >= 0;
    return valid ? value.asLong() : null;
  }
}
