package dev.langchain4j.sandbox.metrics;

import dev.langchain4j.sandbox.CellInfo;
import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.IdleCpuAction;
import dev.langchain4j.sandbox.RegistryStats;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.StartInfo;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.internal.Text;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.BaseUnits;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/**
 * A listener that keeps the {@code sandbox.*} meters, which docs/operations.md lists: of starts,
 * ends, cells and their usage, and of the warm pool, the queues and the store. No tag names a
 * conversation. Thread-safe.
 */
public final class SandboxMetrics implements SandboxListener {
  private static final int REMEMBERED_SANDBOXES = 10_000;

  private final MeterRegistry meters;
  private final Function<Map<String, String>, Tags> metadataTags;
  private final RegistryMeters registries;
  private final Map<Tags, AtomicInteger> live = new ConcurrentHashMap<>();
  private final Map<Tags, AtomicInteger> running = new ConcurrentHashMap<>();

  /** A sandbox that outlives its connection reports its whole totals each time it is let go. */
  private final Map<String, Duration> countedCpu = LruMap.of(REMEMBERED_SANDBOXES);

  private SandboxMetrics(MeterRegistry meters, Function<Map<String, String>, Tags> metadataTags) {
    this.meters = Checks.notNull(meters, "meters");
    this.metadataTags = metadataTags;
    registries = new RegistryMeters(meters);
    // So that the gauges read zero before the first start.
    live(Map.of());
    running(Map.of());
  }

  /** Make one for a meter registry, and give it to each sandbox registry as a listener. */
  public static SandboxMetrics in(MeterRegistry meters) {
    return new SandboxMetrics(meters, metadata -> Tags.empty());
  }

  /**
   * As {@link #in(MeterRegistry)}, and tags the meters of starts, ends and cells with one key of
   * the sandbox's metadata, such as its tenant. The first {@code maxValues} values that occur get
   * series of their own. Later ones share {@code _other}, and no value is {@code _none}.
   *
   * @throws IllegalArgumentException if a meter has a tag of that name already
   */
  public static SandboxMetrics in(MeterRegistry meters, String metadataKey, int maxValues) {
    return new SandboxMetrics(meters, new MetadataTag(metadataKey, maxValues)::of);
  }

  private AtomicInteger live(Map<String, String> metadata) {
    return live.computeIfAbsent(metadataTags.apply(metadata), tags -> gauge("sandbox.live", tags));
  }

  private AtomicInteger running(Map<String, String> metadata) {
    return running.computeIfAbsent(
        metadataTags.apply(metadata), tags -> gauge("sandbox.running", tags));
  }

  private AtomicInteger gauge(String name, Tags tags) {
    AtomicInteger value = new AtomicInteger();
    Gauge.builder(name, value, AtomicInteger::get)
        .tags(tags)
        .strongReference(true)
        .register(meters);
    return value;
  }

  private Tags tags(Map<String, String> metadata, String key, Enum<?> value) {
    return metadataTags.apply(metadata).and(key, Text.lowerCase(value));
  }

  @Override
  public void onRegistryBuilt(RegistryStats stats) {
    registries.add(stats);
  }

  @Override
  public void onStart(SandboxInfo sandbox, Duration wait) {
    live(sandbox.metadata()).incrementAndGet();
    meters.timer("sandbox.starts", metadataTags.apply(sandbox.metadata())).record(wait);
  }

  @Override
  public void onStartFailure(SandboxException failure) {
    countFailure(Map.of(), failure);
  }

  @Override
  public void onStartFailure(StartInfo start, SandboxException failure) {
    countFailure(start.metadata(), failure);
  }

  private void countFailure(Map<String, String> metadata, SandboxException failure) {
    meters
        .counter("sandbox.start.failures", tags(metadata, "reason", failure.reason()))
        .increment();
  }

  @Override
  public void onEnd(SandboxInfo sandbox, EndCause cause) {
    live(sandbox.metadata()).decrementAndGet();
    meters.timer("sandbox.ends", tags(sandbox.metadata(), "cause", cause)).record(sandbox.age());
    Optional<Duration> cpu = sandbox.usage().cpuTime().map(total -> uncounted(sandbox.id(), total));
    countCpu("sandbox.ends.cpu", sandbox.metadata(), cpu);
    DistributionSummary.Builder peaks =
        DistributionSummary.builder("sandbox.ends.memory")
            .baseUnit(BaseUnits.BYTES)
            .tags(metadataTags.apply(sandbox.metadata()));
    sandbox
        .usage()
        .peakMemoryBytes()
        .ifPresent(peak -> peaks.register(meters).record((double) peak));
  }

  private Duration uncounted(String sandboxId, Duration total) {
    Duration counted = countedCpu.getOrDefault(sandboxId, Duration.ZERO);
    if (total.compareTo(counted) <= 0) {
      return Duration.ZERO;
    }
    countedCpu.put(sandboxId, total);
    return total.minus(counted);
  }

  /** A runtime that cannot know the time gets no meter, since a zero would be wrong. */
  private void countCpu(String name, Map<String, String> metadata, Optional<Duration> cpu) {
    cpu.ifPresent(
        time ->
            Counter.builder(name)
                .baseUnit("seconds")
                .tags(metadataTags.apply(metadata))
                .register(meters)
                .increment((double) time.toNanos() / 1e9));
  }

  @Override
  public void onIdleCpuExceeded(SandboxInfo sandbox, IdleCpuAction action) {
    meters
        .counter("sandbox.idle.cpu.exceeded", tags(sandbox.metadata(), "action", action))
        .increment();
  }

  @Override
  public void onCell(CellInfo cell) {
    running(cell.metadata()).incrementAndGet();
  }

  @Override
  public void onExecution(Execution execution) {
    running(execution.metadata()).decrementAndGet();
    Tags tags = tags(execution.metadata(), "language", execution.language());
    meters
        .timer("sandbox.executions", tags.and("status", Text.lowerCase(execution.status())))
        .record(execution.duration());
    countCpu("sandbox.executions.cpu", execution.metadata(), execution.usage().cpuTime());
  }
}
