package dev.langchain4j.sandbox.approval;

/**
 * Sees each call before it runs. Decide by who asks, not by the code's text, which can hide
 * anything. Gating one language protects nothing either, since each can start the others.
 */
@FunctionalInterface
public interface ApprovalPolicy {
  /** Called on the tool's thread, for many conversations at once. Throwing, or null, denies. */
  Decision decide(ToolCall call);
}
