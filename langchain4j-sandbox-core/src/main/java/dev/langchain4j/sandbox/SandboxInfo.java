package dev.langchain4j.sandbox;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** A live sandbox at one moment. Immutable. */
public interface SandboxInfo {
  /** What it is doing. Later releases may add states. */
  enum State {
    IDLE,
    BUSY,
    /** Waiting in the warm pool. */
    POOLED,
    /** Held by another instance of the application, which alone knows its use. */
    ELSEWHERE
  }

  /** The runtime's id for it. A restart changes it. */
  String id();

  /** Absent for another instance's sandbox, and where there is no memory id. */
  Optional<ChatMemoryId> conversation();

  /** The digest of its key, as found in labels. Absent in the warm pool. */
  Optional<String> digest();

  Map<String, String> metadata();

  State state();

  Instant startedAt();

  Duration age();

  /** Absent in the warm pool and for another instance's sandbox. */
  Optional<Instant> lastUsedAt();

  /**
   * Its totals since it started or left the warm pool, with what ran between cells. They are a few
   * seconds old at most, and final in {@link SandboxListener#onEnd}; for a sandbox that was lost,
   * they are the last that it reported. Unknown where the runtime cannot count, in the warm pool
   * and for another instance's sandbox.
   */
  default Usage usage() {
    return Usage.unknown();
  }
}
