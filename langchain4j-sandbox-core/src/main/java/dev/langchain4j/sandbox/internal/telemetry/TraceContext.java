package dev.langchain4j.sandbox.internal.telemetry;

/** A span that any thread can make its current one, also after the span has ended. */
public interface TraceContext {
  TraceContext NONE = () -> Scope.NONE;

  /** Changes nothing on a thread that is already in this span, or in one below it. */
  Scope enter();

  /** Ends a stay in a span. The thread that entered must close it. */
  interface Scope extends AutoCloseable {
    Scope NONE = () -> {};

    @Override
    void close();
  }
}
