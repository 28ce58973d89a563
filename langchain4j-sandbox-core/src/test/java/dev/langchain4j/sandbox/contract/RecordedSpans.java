package dev.langchain4j.sandbox.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.SandboxObservations;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import io.micrometer.tracing.otel.bridge.OtelCurrentTraceContext;
import io.micrometer.tracing.otel.bridge.OtelTracer;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.util.List;
import java.util.function.Supplier;

/** OpenTelemetry's real SDK behind Micrometer's bridge, as Spring Boot joins them. */
public final class RecordedSpans {
  private final InMemorySpanExporter exporter = InMemorySpanExporter.create();

  public final Tracer openTelemetry =
      SdkTracerProvider.builder()
          .addSpanProcessor(SimpleSpanProcessor.create(exporter))
          .build()
          .get("test");
  public final ObservationRegistry registry = ObservationRegistry.create();

  public RecordedSpans() {
    OtelTracer bridge = new OtelTracer(openTelemetry, new OtelCurrentTraceContext(), event -> {});
    registry.observationConfig().observationHandler(new DefaultTracingObservationHandler(bridge));
  }

  public SandboxObservations observations() {
    return SandboxObservations.in(registry);
  }

  /** Does the work in a span of this name, which ends as soon as the work returns. */
  public <T> T within(String name, Supplier<T> work) {
    return Observation.createNotStarted(name, registry).observe(work);
  }

  public List<SpanData> all() {
    return exporter.getFinishedSpanItems();
  }

  public List<SpanData> named(String name) {
    return all().stream().filter(span -> span.getName().equals(name)).toList();
  }

  /** Waits until there is a span of this name, and expects it to be the only one. */
  public SpanData only(String name) {
    await().until(() -> !named(name).isEmpty());
    assertThat(named(name)).hasSize(1);
    return named(name).get(0);
  }

  public String parentOf(SpanData child) {
    return all().stream()
        .filter(span -> span.getSpanContext().equals(child.getParentSpanContext()))
        .map(SpanData::getName)
        .findFirst()
        .orElse("no parent");
  }

  public static String attribute(SpanData span, String key) {
    return span.getAttributes().get(AttributeKey.stringKey(key));
  }

  /** All that an exporter would send, with the messages and stack traces of exceptions. */
  public String exported() {
    StringBuilder text = new StringBuilder();
    for (SpanData span : all()) {
      text.append(span.getName()).append(span.getAttributes()).append(span.getStatus());
      span.getEvents().forEach(event -> text.append(event.getName()).append(event.getAttributes()));
    }
    return text.toString();
  }
}
