package dev.langchain4j.sandbox.internal.adapter;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.langchain4j.data.message.UserMessage;
import java.util.Map;

/**
 * One call's use of a message object. A retrieval augmentor that caches can give that object to
 * many users' calls, and each call's requests show what is written on it. So it carries an
 * announcement only while a single call uses it.
 */
final class MessageLease {
  /** Weak keys compare by identity. Static, since several services may share an augmentor. */
  private static final Map<UserMessage, Integer> CALLS =
      Caffeine.newBuilder().weakKeys().<UserMessage, Integer>build().asMap();

  private final UserMessage message;

  MessageLease(UserMessage message) {
    this.message = message;
    CALLS.merge(
        message,
        1,
        (others, one) -> {
          clear();
          return others + one;
        });
  }

  boolean isShared() {
    return CALLS.getOrDefault(message, 0) > 1;
  }

  /** Writes the announcement on the message, unless it is shared. */
  void write(String announcement) {
    CALLS.computeIfPresent(
        message,
        (key, calls) -> {
          if (calls == 1) {
            Messages.setAnnouncement(message, announcement);
          }
          return calls;
        });
  }

  void release() {
    CALLS.computeIfPresent(
        message,
        (key, calls) -> {
          clear();
          return calls == 1 ? null : calls - 1;
        });
  }

  private void clear() {
    if (!Messages.announcementOf(message).orElse("").isEmpty()) {
      Messages.setAnnouncement(message, "");
    }
  }
}
