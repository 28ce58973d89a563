package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.ChatMemoryId;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Says what one call of {@code delete} removes, to the layers that keep something about it. */
public final class Deletion {
  private final Set<String> names;
  private final Predicate<Map<String, String>> metadata;
  private final Registry registry;

  Deletion(Set<String> names, Predicate<Map<String, String>> metadata, Registry registry) {
    this.names = names;
    this.metadata = metadata;
    this.registry = registry;
  }

  public boolean covers(ChatMemoryId conversation) {
    return names.contains(registry.stores().nameOf(registry.keyOf(conversation, "")));
  }

  /** Whether it removes the conversation with this digest. */
  public boolean coversDigest(String digest) {
    return names.contains(digest);
  }

  /** Whether it removes the conversation whose id has this stored form. */
  public boolean coversEncodedId(String encodedId) {
    return names.contains(registry.keys().digestOfConversation(encodedId));
  }

  /** Whether it removes all that has this metadata. */
  public boolean covers(Map<String, String> ofCall) {
    return metadata.test(ofCall);
  }
}
