package dev.langchain4j.sandbox;

import org.jspecify.annotations.Nullable;

/**
 * Names a conversation: the value of an AI Service's {@code @MemoryId} parameter. Two ids are the
 * same if their values are equal, so {@code 1} and {@code "1"} differ, as their chat memories do.
 */
public final class ChatMemoryId {
  private final Object value;

  private ChatMemoryId(Object value) {
    this.value = value;
  }

  /**
   * Wraps a memory id, which must not change afterwards.
   *
   * @throws IllegalArgumentException for null and {@code "default"}, which name no conversation
   */
  public static ChatMemoryId of(Object value) {
    if (value instanceof ChatMemoryId id) {
      return id;
    }
    if (value == null || value.equals("default")) {
      throw new IllegalArgumentException(
          "The memory id "
              + (value == null ? "null" : "\"default\"")
              + " is what every call without a @MemoryId has, so all users would share its sandbox. Add a @MemoryId parameter to the AI Service method, or share one sandbox on purpose with CodeInterpreter.of(sandboxes.open())");
    }
    return new ChatMemoryId(value);
  }

  /** The memory id as the application gave it. */
  public Object value() {
    return value;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ChatMemoryId id && value.equals(id.value);
  }

  @Override
  public int hashCode() {
    return value.hashCode();
  }

  /** Leaves the value out, since it is often an e-mail address. */
  @Override
  public String toString() {
    return "ChatMemoryId[" + value.getClass().getSimpleName() + "]";
  }
}
