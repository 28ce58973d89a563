package dev.langchain4j.sandbox.internal.tools;

import dev.langchain4j.sandbox.approval.ApprovalPolicy;
import dev.langchain4j.sandbox.approval.Decision;
import dev.langchain4j.sandbox.approval.ToolCall;
import dev.langchain4j.sandbox.internal.lifecycle.Listeners;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Asks the application's approval policies. */
final class Policies {
  private Policies() {}

  /** A policy that throws or returns null denies. {@code name} is what the log calls it. */
  static Decision decide(String name, ApprovalPolicy policy, ToolCall call) {
    AtomicReference<@Nullable Decision> decided = new AtomicReference<>();
    Listeners.guarded(name, () -> decided.set(policy.decide(call)));
    return Objects.requireNonNullElse(decided.get(), Decision.deny("the approval check failed"));
  }
}
