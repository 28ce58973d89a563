package dev.langchain4j.sandbox.spi;

import dev.langchain4j.sandbox.SandboxSpec;
import java.time.Duration;
import java.util.Optional;

/** What a registry asks a runtime for. The library implements it. */
public interface EnvironmentRequest {
  /** A request for the short-lived environment that a runtime may start in {@code prepare}. */
  static EnvironmentRequest probe(SandboxSpec spec) {
    return new ProbeRequest(
        spec.toBuilder().clearMetadata().lifetime(Duration.ofMinutes(5)).build());
  }

  /** Its limits, lifetime and metadata. The registry runs the set-up. */
  SandboxSpec spec();

  /** Up to 63 letters, digits and inner {@code ._-}, so that it fits a label. */
  String application();

  /** Whether the user chose the application's name. Attachable runtimes need that. */
  boolean applicationNamed();

  /** Names the asking registry, uniquely. Fit for a label. */
  String instance();

  /** Whose it is, as 40 hexadecimal digits. Absent for one that waits in the warm pool. */
  Optional<String> digest();

  /** Whether another instance may ask for the same digest: true only for a conversation's. */
  boolean shareable();

  /** How long it may go unused before it ends itself. Absent if it must not idle out. */
  Optional<Duration> idleTimeout();

  /** How long the caller waits for the start. */
  Duration startTimeout();
}
