package dev.langchain4j.sandbox.metrics;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.langchain4j.sandbox.RegistryStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** The meters of the warm pool, the queues and the store. Each is a sum over all registries. */
final class RegistryMeters {
  /** A closed registry stays, since a counter must never go down. */
  private final List<RegistryStats> registries = new CopyOnWriteArrayList<>();

  private final MeterRegistry meters;

  RegistryMeters(MeterRegistry meters) {
    this.meters = meters;
    gauge("sandbox.pool.ready", RegistryStats::pooled);
    counter("sandbox.pool.requests", Tags.of("result", "hit"), RegistryStats::poolHits);
    counter("sandbox.pool.requests", Tags.of("result", "miss"), RegistryStats::poolMisses);
    gauge("sandbox.capacity.waiting", RegistryStats::waitingForCapacity);
    gauge("sandbox.queue.waiting", RegistryStats::queued);
    timer("sandbox.queue.calls", RegistryStats::queueCalls, RegistryStats::queueTime);
    timer("sandbox.store.calls", RegistryStats::storeCalls, RegistryStats::storeTime);
    counter("sandbox.store.failures", Tags.empty(), RegistryStats::storeFailures);
  }

  void add(RegistryStats registry) {
    registries.add(registry);
  }

  private long sum(ToLongFunction<RegistryStats> figure) {
    return registries.stream().mapToLong(figure).sum();
  }

  private double seconds(Function<RegistryStats, Duration> time) {
    Duration total = registries.stream().map(time).reduce(Duration.ZERO, Duration::plus);
    return total.toSeconds() + total.toNanosPart() / 1e9;
  }

  /** Micrometer holds the other meters' object weakly, so the gauges keep it alive. */
  private void gauge(String name, ToLongFunction<RegistryStats> figure) {
    Gauge.builder(name, this, all -> (double) all.sum(figure))
        .strongReference(true)
        .register(meters);
  }

  private void counter(String name, Tags tags, ToLongFunction<RegistryStats> figure) {
    FunctionCounter.builder(name, this, all -> (double) all.sum(figure))
        .tags(tags)
        .register(meters);
  }

  private void timer(
      String name, ToLongFunction<RegistryStats> count, Function<RegistryStats, Duration> time) {
    FunctionTimer.builder(name, this, all -> all.sum(count), all -> all.seconds(time), SECONDS)
        .register(meters);
  }
}
