package dev.langchain4j.sandbox.internal.slot;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.Usage;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** A {@link SandboxInfo} as plain values. */
public record SandboxSnapshot(
    String id,
    Optional<ChatMemoryId> conversation,
    Optional<String> digest,
    Map<String, String> metadata,
    SandboxInfo.State state,
    Instant startedAt,
    Duration age,
    Optional<Instant> lastUsedAt,
    Usage usage)
    implements SandboxInfo {

  /** One that no call of this instance uses: pooled, or another instance's. */
  public static SandboxInfo unowned(
      String id,
      Optional<String> digest,
      Map<String, String> metadata,
      SandboxInfo.State state,
      Instant startedAt,
      Instant now) {
    Duration age = Duration.between(startedAt, now);
    return new SandboxSnapshot(
        id,
        Optional.empty(),
        digest,
        metadata,
        state,
        startedAt,
        age,
        Optional.empty(),
        Usage.unknown());
  }

  SandboxInfo with(Usage totals) {
    return new SandboxSnapshot(
        id, conversation, digest, metadata, state, startedAt, age, lastUsedAt, totals);
  }
}
