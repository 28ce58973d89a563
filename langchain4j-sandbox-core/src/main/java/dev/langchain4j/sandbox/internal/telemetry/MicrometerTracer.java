package dev.langchain4j.sandbox.internal.telemetry;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.Threads;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.ObservationView;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Makes each span a Micrometer observation. docs/operations.md lists their names and keys. */
public final class MicrometerTracer implements Tracer {
  private static final String HANDLER = "An observation handler";
  private static final String OUTCOME = "sandbox.outcome";

  private final ObservationRegistry observations;

  /** Bounded, since nothing ends a stream that nobody starts, or a call that has no listeners. */
  private final Map<UUID, TraceContext> requests =
      Caffeine.newBuilder()
          .maximumSize(10_000)
          .expireAfterAccess(Duration.ofHours(1))
          .<UUID, TraceContext>build()
          .asMap();

  public MicrometerTracer(ObservationRegistry observations) {
    this.observations = observations;
  }

  @Override
  public Span start(Operation operation) {
    String name = "sandbox." + Text.lowerCase(operation).replace('_', '.');
    ObservedSpan span = new ObservedSpan();
    Threads.guarded(HANDLER, () -> span.open(Observation.start(name, observations)));
    return span;
  }

  @Override
  public TraceContext current() {
    Observation current = observations.getCurrentObservation();
    return current == null
        ? TraceContext.NONE
        : () -> isWithin(current) ? TraceContext.Scope.NONE : new ObservedScope(current);
  }

  private boolean isWithin(Observation ancestor) {
    ObservationView view = observations.getCurrentObservation();
    while (view != null && !view.equals(ancestor)) {
      view = view.getContextView().getParentObservation();
    }
    return view != null;
  }

  @Override
  public void beginRequest(UUID invocation) {
    if (!requests.containsKey(invocation)) {
      requests.put(invocation, observations.getCurrentObservation() != null ? current() : anchor());
    }
  }

  /**
   * A span that is no observation, such as one of OpenTelemetry's own, is known only to the
   * handlers and only on its thread. So this makes an empty child of it there, for other threads to
   * go under.
   */
  private TraceContext anchor() {
    long caller = Thread.currentThread().getId();
    Span span = start(Operation.REQUEST);
    try (span) {
      TraceContext anchor = current();
      return () ->
          Thread.currentThread().getId() == caller ? TraceContext.Scope.NONE : anchor.enter();
    }
  }

  @Override
  public TraceContext contextOf(UUID invocation) {
    return requests.getOrDefault(invocation, TraceContext.NONE);
  }

  @Override
  public void endRequest(UUID invocation) {
    requests.remove(invocation);
  }

  private static final class ObservedScope implements TraceContext.Scope {
    private Observation.@Nullable Scope scope;

    ObservedScope(Observation observation) {
      Threads.guarded(HANDLER, () -> scope = observation.openScope());
    }

    @Override
    public void close() {
      if (scope != null) {
        Threads.guarded(HANDLER, scope::close);
      }
    }
  }

  private static final class ObservedSpan implements Span {
    private Observation observation = Observation.NOOP;
    private TraceContext.Scope scope = TraceContext.Scope.NONE;

    void open(Observation started) {
      observation = started;
      outcome(Outcome.OK);
      scope = new ObservedScope(started);
    }

    @Override
    public void attribute(Attribution whose) {
      whose.sandboxId().ifPresent(id -> detail("sandbox.id", id));
      whose.invocationId().ifPresent(id -> detail("sandbox.invocation.id", id.toString()));
      whose.metadata().forEach((key, value) -> detail("sandbox.metadata." + key, value));
    }

    @Override
    public void execution(Execution execution) {
      detail("sandbox.cell.id", execution.id());
      language(execution.language());
      switch (execution.status()) {
        case OUT_OF_MEMORY, CRASHED, LOST -> fail(execution.status());
        // Models write faulty code all day, which is no error of the application's.
        default -> outcome(execution.status());
      }
    }

    @Override
    public void language(Language language) {
      observation.lowCardinalityKeyValue("sandbox.language", Text.lowerCase(language));
    }

    @Override
    public void tool(String name) {
      detail("sandbox.tool", name);
    }

    /** It goes on the span, and never becomes a meter's tag. */
    private void detail(String key, String value) {
      observation.highCardinalityKeyValue(key, value);
    }

    @Override
    public void outcome(Enum<?> outcome) {
      observation.lowCardinalityKeyValue(OUTCOME, Text.lowerCase(outcome));
    }

    @Override
    public void fail(Enum<?> outcome) {
      outcome(outcome);
      Threads.guarded(
          HANDLER, () -> observation.error(new SandboxFailure(Text.lowerCase(outcome))));
    }

    @Override
    public void close() {
      scope.close();
      Threads.guarded(HANDLER, observation::stop);
    }
  }

  /** Stands in for the real exception, whose message and causes a tracer would export. */
  private static final class SandboxFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    SandboxFailure(String outcome) {
      super(outcome, null, false, false);
    }
  }
}
