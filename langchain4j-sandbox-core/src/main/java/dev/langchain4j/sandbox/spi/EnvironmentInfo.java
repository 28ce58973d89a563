package dev.langchain4j.sandbox.spi;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** An environment as its runtime lists it. Runtimes implement it, usually with a record. */
public interface EnvironmentInfo {
  /** The same as its {@link Environment#incarnation()}. */
  String incarnation();

  /** The {@link EnvironmentRequest#instance()} that made it. */
  String instance();

  /** Absent while it waits in a warm pool. */
  Optional<String> digest();

  Map<String, String> metadata();

  Instant startedAt();
}
