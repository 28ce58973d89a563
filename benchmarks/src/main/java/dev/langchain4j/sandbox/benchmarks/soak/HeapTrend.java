package dev.langchain4j.sandbox.benchmarks.soak;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Compares the live heap in a run's last quarter with that in its second; the first fills the
 * bounded stores. Medians hide the dips when a restart has ended every sandbox.
 */
final class HeapTrend {
  /** Over the 10,000 cells between those quarters of a short run, about 100 bytes a cell. */
  private static final long TOLERATED_BYTES = 1 << 20;

  private final List<Long> samples = new ArrayList<>();

  void add(long liveBytes) {
    samples.add(liveBytes);
  }

  boolean isFlat() {
    return samples.size() >= 4 && median(3) - median(1) <= TOLERATED_BYTES;
  }

  private long median(int quarter) {
    List<Long> sorted =
        samples.subList(quarter * samples.size() / 4, (quarter + 1) * samples.size() / 4).stream()
            .sorted()
            .toList();
    return sorted.get(sorted.size() / 2);
  }

  @Override
  public String toString() {
    if (samples.size() < 4) {
      return "unknown, as the run ended early";
    }
    return String.format(
        Locale.ROOT,
        "%s (%.1f, %.1f, %.1f and %.1f MB, by quarter)",
        isFlat() ? "flat" : "growing",
        median(0) / 1e6,
        median(1) / 1e6,
        median(2) / 1e6,
        median(3) / 1e6);
  }
}
