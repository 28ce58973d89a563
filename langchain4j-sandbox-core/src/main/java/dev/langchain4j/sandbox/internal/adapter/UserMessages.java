package dev.langchain4j.sandbox.internal.adapter;

import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.data.message.UserMessage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Keeps an announcement with the user's message that it came with. It is an attribute, which chat
 * memory stores and no provider gets, so the user's own text stays as it was written.
 */
final class UserMessages {
  /** Stored in applications' chat memories, so it must not change. */
  private static final String ANNOUNCEMENT = "langchain4j-sandbox.uploads";

  private UserMessages() {}

  /** Present, though perhaps blank, on each message that came with uploads or attachments. */
  static Optional<String> announcementOf(ChatMessage message) {
    return message instanceof UserMessage user
            && user.attributes().get(ANNOUNCEMENT) instanceof String text
        ? Optional.of(text)
        : Optional.empty();
  }

  static void setAnnouncement(UserMessage message, String announcement) {
    message.attributes().put(ANNOUNCEMENT, announcement);
  }

  /** A copy whose announcement has moved into its text. A second call changes nothing. */
  static ChatMessage render(ChatMessage message) {
    String announcement = announcementOf(message).orElse("");
    if (announcement.isEmpty() || !(message instanceof UserMessage user)) {
      return message;
    }
    Map<String, Object> attributes = new HashMap<>(user.attributes());
    attributes.put(ANNOUNCEMENT, "");
    return user.toBuilder()
        .contents(withText(user.contents(), announcement))
        .attributes(attributes)
        .build();
  }

  /** Adds to the last text, since {@code singleText()} throws for a message that has two. */
  static List<Content> withText(List<Content> contents, String addition) {
    List<Content> longer = new ArrayList<>(contents);
    for (int i = longer.size() - 1; i >= 0; i--) {
      if (longer.get(i) instanceof TextContent text) {
        longer.set(i, TextContent.from(text.text() + "\n\n" + addition));
        return longer;
      }
    }
    longer.add(TextContent.from(addition));
    return longer;
  }
}
