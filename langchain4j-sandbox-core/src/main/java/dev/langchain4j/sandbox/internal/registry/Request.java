package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import java.time.Duration;
import java.util.Optional;

/** An {@link EnvironmentRequest} as plain values. */
record Request(
    SandboxSpec spec,
    String application,
    boolean applicationNamed,
    String instance,
    Optional<String> digest,
    boolean shareable,
    Optional<Duration> idleTimeout,
    Duration startTimeout)
    implements EnvironmentRequest {}
