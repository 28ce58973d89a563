package dev.langchain4j.sandbox.internal.lifecycle;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.SandboxSpec;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a handle knows about its sandbox's owner.
 *
 * @param journalKey whose journal its cells go to: a run's go to its conversation's, if it has one
 * @param spec asked at every start
 */
public record Owner(
    SandboxKey key,
    SandboxKey journalKey,
    @Nullable ChatMemoryId conversation,
    Supplier<SandboxSpec> spec) {}
