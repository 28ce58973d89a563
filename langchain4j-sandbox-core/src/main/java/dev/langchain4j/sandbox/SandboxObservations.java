package dev.langchain4j.sandbox;

import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.telemetry.MicrometerTracer;
import dev.langchain4j.sandbox.internal.telemetry.Tracer;
import io.micrometer.observation.ObservationRegistry;

/**
 * Makes the Micrometer observations {@code sandbox.start}, {@code sandbox.cell}, {@code
 * sandbox.checkpoint}, {@code sandbox.restore} and {@code sandbox.java.tool}. They hold no code,
 * output or memory id. Only an application that uses this class needs Micrometer. Thread-safe.
 *
 * @see SandboxRegistry.Builder#observations
 */
public final class SandboxObservations {
  final Tracer tracer;

  private SandboxObservations(Tracer tracer) {
    this.tracer = tracer;
  }

  /** One can serve several sandbox registries. */
  public static SandboxObservations in(ObservationRegistry observations) {
    return new SandboxObservations(
        new MicrometerTracer(Checks.notNull(observations, "observations")));
  }
}
