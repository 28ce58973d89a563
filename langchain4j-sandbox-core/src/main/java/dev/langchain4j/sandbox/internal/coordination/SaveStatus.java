package dev.langchain4j.sandbox.internal.coordination;

/** What became of the work that a conversation's sandboxes had not saved. */
public enum SaveStatus {
  SAVED,
  /** Its sandbox is alive, and has not finished saving. */
  PENDING,
  /** Its sandbox or instance has died. */
  LOST
}
