package dev.langchain4j.sandbox.metrics;

import dev.langchain4j.sandbox.CellInfo;
import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.internal.Checks;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A listener that keeps the gauges {@code sandbox.live} and {@code sandbox.running}, the timers
 * {@code sandbox.starts}, {@code sandbox.ends} and {@code sandbox.executions}, and the counter
 * {@code sandbox.start.failures}. No tag names a conversation. Thread-safe.
 */
public final class SandboxMetrics implements SandboxListener {
  private final MeterRegistry meters;
  private final AtomicInteger live = new AtomicInteger();
  private final AtomicInteger running = new AtomicInteger();

  private SandboxMetrics(MeterRegistry meters) {
    this.meters = meters;
    Gauge.builder("sandbox.live", live, AtomicInteger::get).strongReference(true).register(meters);
    Gauge.builder("sandbox.running", running, AtomicInteger::get)
        .strongReference(true)
        .register(meters);
  }

  /** Make one for a meter registry, and give it to each sandbox registry as a listener. */
  public static SandboxMetrics in(MeterRegistry meters) {
    return new SandboxMetrics(Checks.notNull(meters, "meters"));
  }

  @Override
  public void onStart(SandboxInfo sandbox, Duration wait) {
    live.incrementAndGet();
    meters.timer("sandbox.starts").record(wait);
  }

  @Override
  public void onStartFailure(SandboxException failure) {
    meters.counter("sandbox.start.failures", "reason", tag(failure.reason())).increment();
  }

  @Override
  public void onEnd(SandboxInfo sandbox, EndCause cause) {
    live.decrementAndGet();
    meters.timer("sandbox.ends", "cause", tag(cause)).record(sandbox.age());
  }

  @Override
  public void onCell(CellInfo cell) {
    running.incrementAndGet();
  }

  @Override
  public void onExecution(Execution execution) {
    running.decrementAndGet();
    meters
        .timer(
            "sandbox.executions",
            "language",
            tag(execution.language()),
            "status",
            tag(execution.status()))
        .record(execution.duration());
  }

  private static String tag(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }
}
