package dev.langchain4j.sandbox;

/** Why a sandbox ended. Later releases may add causes. */
public enum EndCause {
  /** It was not used for its idle timeout. */
  IDLE,
  /** It reached its lifetime. */
  LIFETIME,
  /** It was idle, and another conversation needed the room. */
  CAPACITY,
  /** The application evicted it. */
  EVICTED,
  /** The model or the application reset it. */
  RESET,
  /** The AI Service call that it belonged to ended. */
  RUN_ENDED,
  /** Its owner or its registry was closed. */
  CLOSED,
  /** It died, stopped answering or broke the protocol. */
  LOST,
  /** The store had newer state: the conversation went on, or was erased, on another instance. */
  SUPERSEDED
}
