package dev.langchain4j.sandbox.spring;

import dev.langchain4j.sandbox.ChatMemoryId;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Optional;

/**
 * The application's check of who may download a conversation's artifacts. The starter's controller
 * needs one such bean, and asks it at every request.
 */
@FunctionalInterface
public interface ArtifactAccess {
  /**
   * The conversation's memory id, if the sender of this request may read it. Empty gives the same
   * 404 as an artifact that does not exist.
   *
   * @param conversation the text that was given to {@link ArtifactAddresses#of}. It comes from the
   *     request, so anyone may have changed it
   */
  Optional<ChatMemoryId> authorize(HttpServletRequest request, String conversation);
}
