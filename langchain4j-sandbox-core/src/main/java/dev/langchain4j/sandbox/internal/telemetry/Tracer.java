package dev.langchain4j.sandbox.internal.telemetry;

import java.util.UUID;

/**
 * Makes spans, and carries a request's context to the threads that work for it. It keeps Micrometer
 * out of all other classes. The defaults are those of {@link #NONE}, and no method throws.
 */
public interface Tracer {
  Tracer NONE = new Tracer() {};

  /** What a span can be about. */
  enum Operation {
    START,
    CELL,
    CHECKPOINT,
    RESTORE,
    JAVA_TOOL,
    /** Marks the start of an AI Service call whose caller has no observation. */
    REQUEST
  }

  /** Starts a child of this thread's current span. It is the current one until it is closed. */
  default Span start(Operation operation) {
    return Span.NONE;
  }

  /** This thread's current span, for work that goes on elsewhere or later. */
  default TraceContext current() {
    return TraceContext.NONE;
  }

  /** Takes this thread's current span as the request's, unless the request has one already. */
  default void beginRequest(UUID invocation) {}

  default TraceContext contextOf(UUID invocation) {
    return TraceContext.NONE;
  }

  default void endRequest(UUID invocation) {}
}
