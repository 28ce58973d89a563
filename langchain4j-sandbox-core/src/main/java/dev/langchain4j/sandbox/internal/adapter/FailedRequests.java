package dev.langchain4j.sandbox.internal.adapter;

import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import java.util.ArrayList;
import java.util.List;

/**
 * Leaves out the files and images that a failed request brought. The provider may have refused it
 * for one of them, and would then refuse every later turn too.
 *
 * <p>A request has failed if the user spoke next, and not the model. That holds for chat memory's
 * own messages, so this must run before a transformer can add any.
 */
final class FailedRequests {
  private FailedRequests() {}

  /** {@code charts} says whether tool results lose their images too. */
  static List<ChatMessage> withoutMedia(List<ChatMessage> messages, boolean charts) {
    List<ChatMessage> kept = new ArrayList<>(messages);
    boolean failed = false;
    for (int i = kept.size() - 1; i >= 0; i--) {
      ChatMessage message = kept.get(i);
      if (message instanceof UserMessage user) {
        // One with no announcement may be of several that the application put in the memory itself.
        if (failed && Messages.announcementOf(user).isPresent()) {
          List<Content> rest =
              user.contents().stream().filter(each -> InlineFile.of(each).isEmpty()).toList();
          kept.set(i, Messages.keeping(user, rest));
        }
        failed = true;
      } else if (message instanceof AiMessage) {
        failed = false;
      } else if (message instanceof ToolExecutionResultMessage result && failed && charts) {
        long images = result.contents().stream().filter(ImageContent.class::isInstance).count();
        kept.set(i, Messages.withImages(result, List.of(), (int) images));
      }
    }
    return kept;
  }
}
