package dev.langchain4j.sandbox.internal.lifecycle;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.SandboxInfo;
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
    Optional<Instant> lastUsedAt)
    implements SandboxInfo {}
