package dev.langchain4j.sandbox.internal.approval;

import dev.langchain4j.sandbox.approval.ToolCall;
import dev.langchain4j.sandbox.internal.registry.SandboxHandle;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A call that is still there to take its answer, which is empty if the store must be asked. */
record Waiter(
    SandboxHandle sandbox,
    ToolCall call,
    Action action,
    CompletableFuture<Optional<Answer>> answer) {}
