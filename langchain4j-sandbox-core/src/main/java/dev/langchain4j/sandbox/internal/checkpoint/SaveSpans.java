package dev.langchain4j.sandbox.internal.checkpoint;

import static java.util.Objects.requireNonNull;

import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.telemetry.Span;
import dev.langchain4j.sandbox.internal.telemetry.TraceContext;
import dev.langchain4j.sandbox.internal.telemetry.Tracer;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;

/**
 * Traces one kernel's saves. Most run in the background, after their request has ended, so each
 * goes under the span of the call that made the last change.
 */
final class SaveSpans {
  private final Tracer tracer;
  private final Kernel.Info kernel;
  private final AtomicReference<TraceContext> lastChange = new AtomicReference<>(TraceContext.NONE);

  SaveSpans(Tracer tracer, Kernel.Info kernel) {
    this.tracer = tracer;
    this.kernel = kernel;
  }

  /** Call it on the thread of a call that is about to change the kernel's state. */
  void changing() {
    lastChange.set(tracer.current());
  }

  /** {@code save} returns whether all is saved, and so does this. */
  boolean trace(Predicate<Span> save) {
    TraceContext changer = requireNonNull(lastChange.get());
    TraceContext.Scope withinChanger = changer.enter();
    try (withinChanger;
        Span span = tracer.start(Tracer.Operation.CHECKPOINT)) {
      span.attribute(kernel.attribution(Optional.empty()));
      span.outcome(Span.Outcome.INCOMPLETE);
      boolean saved = save.test(span);
      if (saved) {
        span.outcome(Span.Outcome.OK);
        lastChange.compareAndSet(changer, TraceContext.NONE); // It may hold a whole HTTP request.
      }
      return saved;
    }
  }
}
