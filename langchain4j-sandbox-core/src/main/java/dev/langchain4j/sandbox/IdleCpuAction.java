package dev.langchain4j.sandbox;

/**
 * What was done to a sandbox's processes for passing {@link SandboxSpec#idleCpuTime()}. Later
 * releases may add actions.
 */
public enum IdleCpuAction {
  /** They were paused until the next cell. Nothing is lost. */
  PAUSED,
  /** They kept running after they had been paused, and were killed. Files remain. */
  KILLED
}
