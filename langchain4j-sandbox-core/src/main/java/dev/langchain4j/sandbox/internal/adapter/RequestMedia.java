package dev.langchain4j.sandbox.internal.adapter;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.data.message.PdfFileContent;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.sandbox.internal.Sha256;
import dev.langchain4j.sandbox.internal.text.Descriptions;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.internal.tool.Picture;
import dev.langchain4j.sandbox.internal.tool.Pictures;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Decides which files and images one request shows the model, and where. Chat memory keeps them
 * all, so one that a provider refuses would otherwise fail every later turn.
 *
 * <p>It goes from the newest message to the oldest, which are the first to give way.
 */
final class RequestMedia {
  /** Bedrock's limit, and the most for which Anthropic takes large images. */
  private static final int MAX_IMAGES = 20;

  private static final int MAX_SIDE_OF_FEW = 8000;

  /** Leaves room for text in Gemini's 20 MB, the smallest limit on a request. */
  private static final long MAX_BASE64 = 18_000_000;

  /** OpenAI's two APIs have one provider, and only one of them takes images there. */
  private static final Set<ModelProvider> TAKE_IMAGES_IN_RESULTS =
      EnumSet.of(
          ModelProvider.ANTHROPIC, ModelProvider.AMAZON_BEDROCK, ModelProvider.GOOGLE_AI_GEMINI);

  private static final Set<String> CODE_TOOLS =
      Set.of(Descriptions.PYTHON_TOOL, Descriptions.SHELL_TOOL, Descriptions.JAVASCRIPT_TOOL);

  /** Every request of a conversation has the same images, and each is decoded to be checked. */
  private static final Cache<String, Picture> FITTED =
      Caffeine.newBuilder()
          .maximumWeight(Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16))
          .<String, Picture>weigher((digest, picture) -> picture.base64().length() + 200)
          .expireAfterAccess(Duration.ofMinutes(10))
          .build();

  private final InterpreterConfig config;
  private final ModelProvider provider;
  private final List<ChatMessage> messages;
  private final int maxSide;
  private int imagesLeft = MAX_IMAGES;
  private long base64Left = MAX_BASE64;

  RequestMedia(InterpreterConfig config, ModelProvider provider, List<ChatMessage> messages) {
    this.config = config;
    this.provider = provider;
    this.messages = messages;
    long images =
        messages.stream()
            .flatMap(RequestMedia::contentsOf)
            .filter(ImageContent.class::isInstance)
            .count();
    maxSide = images > MAX_IMAGES ? Pictures.MAX_SIDE : MAX_SIDE_OF_FEW;
  }

  private static Stream<Content> contentsOf(ChatMessage message) {
    if (message instanceof UserMessage user) {
      return user.contents().stream();
    }
    return message instanceof ToolExecutionResultMessage result
        ? result.contents().stream()
        : Stream.empty();
  }

  List<ChatMessage> fit() {
    Deque<ChatMessage> fitted = new ArrayDeque<>();
    // Nothing may come between a reply's tool results, so they wait here for their images to go in.
    Deque<ChatMessage> results = new ArrayDeque<>();
    for (int i = messages.size() - 1; i >= 0; i--) {
      ChatMessage message = messages.get(i);
      if (message instanceof ToolExecutionResultMessage result && config.sendImages) {
        results.addFirst(fit(result, fitted));
      } else {
        moveToFront(results, fitted);
        fitted.addFirst(message instanceof UserMessage user ? fit(user) : message);
      }
    }
    moveToFront(results, fitted);
    return List.copyOf(fitted);
  }

  private static void moveToFront(Deque<ChatMessage> from, Deque<ChatMessage> to) {
    from.descendingIterator().forEachRemaining(to::addFirst);
    from.clear();
  }

  /** A guardrail's retry arrives with its announcements still in their attributes. */
  private ChatMessage fit(UserMessage message) {
    return Messages.render(Messages.keeping(message, keep(message.contents(), this::attachment)));
  }

  private Optional<Content> attachment(Content content) {
    InlineFile file = InlineFile.of(content).orElse(null);
    if (file == null) {
      return Optional.of(content);
    } else if (!config.sendAttachments || (provider == ModelProvider.OLLAMA && !isImage(content))) {
      return Optional.empty();
    } else if (file.givenName().isEmpty()) {
      // The application made it for its provider, which may take types that are unknown here.
      Content sent = config.attachments ? scaled(content, file).orElse(content) : content;
      takeRoom(sent);
      return Optional.of(sent);
    } else if (file.type().equals(InlineFile.PDF)) {
      return Optional.<Content>of(PdfFileContent.from(file.base64(), file.type()))
          .filter(this::takeRoom);
    }
    return scaled(content, file).filter(this::takeRoom);
  }

  /** Images that must leave the result are put at the front of {@code following}. */
  private ToolExecutionResultMessage fit(
      ToolExecutionResultMessage result, Deque<ChatMessage> following) {
    List<Content> images = result.contents().stream().filter(RequestMedia::isImage).toList();
    if (images.isEmpty()) {
      return result;
    }
    List<Content> shown = keep(images, this::resultImage);
    int leftOut = images.size() - shown.size();
    if (TAKE_IMAGES_IN_RESULTS.contains(provider)) {
      return Messages.withImages(result, shown, leftOut);
    }
    // One in each message, which is all that some of Ollama's models take.
    for (int i = shown.size() - 1; i >= 0; i--) {
      Note label = NoteKind.IMAGE_OF_RESULT.with(i + 1, String.valueOf(result.toolName()));
      Content image =
          CODE_TOOLS.contains(String.valueOf(result.toolName()))
              ? inDetail(shown.get(i))
              : shown.get(i);
      following.addFirst(UserMessage.from(TextContent.from(Messages.text(label)), image));
    }
    return Messages.withImages(result, List.of(), leftOut);
  }

  /** At LangChain4j's default of low detail, OpenAI shrinks a chart to 512 pixels. */
  private static Content inDetail(Content chart) {
    return ImageContent.from(((ImageContent) chart).image(), ImageContent.DetailLevel.AUTO);
  }

  private Optional<Content> resultImage(Content image) {
    return InlineFile.of(image)
        .map(file -> scaled(image, file))
        .orElse(Optional.of(image))
        .filter(this::takeRoom);
  }

  /** Asks about the last content first. */
  private static List<Content> keep(
      List<Content> contents, Function<Content, Optional<Content>> choice) {
    Deque<Content> kept = new ArrayDeque<>();
    for (int i = contents.size() - 1; i >= 0; i--) {
      choice.apply(contents.get(i)).ifPresent(kept::addFirst);
    }
    return List.copyOf(kept);
  }

  /** Empty unless it is an image that can be read. */
  private Optional<Content> scaled(Content content, InlineFile file) {
    if (!(content instanceof ImageContent image)) {
      return Optional.empty();
    }
    String digest = maxSide + " " + Sha256.of(file.base64());
    Optional<Picture> picture =
        Optional.ofNullable(FITTED.getIfPresent(digest))
            .or(() -> file.bytes().flatMap(bytes -> Pictures.fit(bytes, maxSide)));
    picture.ifPresent(fitted -> FITTED.put(digest, fitted));
    return picture.map(
        fitted ->
            file.givenName().isEmpty() && fitted.equals(new Picture(file.type(), file.base64()))
                ? image
                : ImageContent.from(fitted.base64(), fitted.mimeType(), image.detailLevel()));
  }

  /** Returns false if the request has no room left for it. */
  private boolean takeRoom(Content content) {
    int images = isImage(content) ? 1 : 0;
    int length = InlineFile.of(content).map(file -> file.base64().length()).orElse(0);
    if (images > imagesLeft || length > base64Left) {
      return false;
    }
    imagesLeft -= images;
    base64Left -= length;
    return true;
  }

  private static boolean isImage(Content content) {
    return content instanceof ImageContent;
  }
}
