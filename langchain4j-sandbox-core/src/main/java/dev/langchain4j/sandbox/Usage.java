package dev.langchain4j.sandbox;

import dev.langchain4j.sandbox.internal.Checks;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What a cell, or a sandbox in all its life, has used. Immutable.
 *
 * <p>The figures are those of the sandbox's control group, so they cover all its processes. A
 * figure that the runtime cannot know is absent, and never zero or an estimate.
 */
public final class Usage {
  private static final Usage UNKNOWN = new Usage(null, null);

  private final @Nullable Duration cpuTime;
  private final @Nullable Long peakMemoryBytes;

  private Usage(@Nullable Duration cpuTime, @Nullable Long peakMemoryBytes) {
    this.cpuTime = cpuTime;
    this.peakMemoryBytes = peakMemoryBytes;
  }

  /** Has neither figure. */
  public static Usage unknown() {
    return UNKNOWN;
  }

  /**
   * For runtimes and tests. Null stands for a figure that is not known.
   *
   * @throws IllegalArgumentException if a figure is negative
   */
  public static Usage of(@Nullable Duration cpuTime, @Nullable Long peakMemoryBytes) {
    if (cpuTime != null && cpuTime.isNegative()) {
      throw new IllegalArgumentException("cpuTime must not be negative, but is " + cpuTime);
    }
    if (peakMemoryBytes != null) {
      Checks.between(peakMemoryBytes, 0, Long.MAX_VALUE, "peakMemoryBytes");
    }
    return new Usage(cpuTime, peakMemoryBytes);
  }

  /** Processor time in user and kernel mode, summed over all cores. */
  public Optional<Duration> cpuTime() {
    return Optional.ofNullable(cpuTime);
  }

  /** The most that the whole sandbox held at once, with its files and earlier cells' variables. */
  public OptionalLong peakMemoryBytes() {
    return peakMemoryBytes == null ? OptionalLong.empty() : OptionalLong.of(peakMemoryBytes);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Usage usage
        && Objects.equals(cpuTime, usage.cpuTime)
        && Objects.equals(peakMemoryBytes, usage.peakMemoryBytes);
  }

  @Override
  public int hashCode() {
    return Objects.hash(cpuTime, peakMemoryBytes);
  }

  @Override
  public String toString() {
    return "Usage[cpuTime=%s, peakMemoryBytes=%s]"
        .formatted(
            Objects.toString(cpuTime, "unknown"), Objects.toString(peakMemoryBytes, "unknown"));
  }
}
