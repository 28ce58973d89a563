package dev.langchain4j.sandbox.chat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ChatMessageDeserializer;
import dev.langchain4j.data.message.ChatMessageSerializer;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.sandbox.Attachment;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.TokenStream;
import dev.langchain4j.service.UserMessage;
import dev.langchain4j.store.memory.chat.ChatMemoryStore;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.provider.Arguments;

/** An AI Service on real clients, a stand-in for their providers, and the fake runtime. */
abstract class ChatFixture {
  static final ChatMemoryId ALICE = ChatMemoryId.of("alice");
  static ProviderServer server;

  interface Assistant {
    String chat(@MemoryId String id, @UserMessage String text, @UserMessage List<Content> files);

    TokenStream stream(
        @MemoryId String id, @UserMessage String text, @UserMessage List<Content> files);

    CompletableFuture<String> later(
        @MemoryId String id, @UserMessage String text, @UserMessage List<Content> files);
  }

  /** The kinds of AI Service method. */
  enum Mode {
    PLAIN,
    STREAMING,
    ASYNCHRONOUS;

    String ask(Assistant assistant, String text, Content... files) {
      List<Content> contents = List.of(files);
      CompletableFuture<String> answer = new CompletableFuture<>();
      switch (this) {
        case PLAIN -> answer.complete(assistant.chat("alice", text, contents));
        case ASYNCHRONOUS -> answer = assistant.later("alice", text, contents);
        case STREAMING -> start(assistant.stream("alice", text, contents), answer);
      }
      return answer.orTimeout(60, SECONDS).join();
    }

    private static void start(TokenStream stream, CompletableFuture<String> answer) {
      stream
          .onPartialResponse(piece -> {})
          .onCompleteResponse(response -> answer.complete(response.aiMessage().text()))
          .onError(answer::completeExceptionally)
          .start();
    }
  }

  /** Keeps messages as JSON, as a database does, so that no object survives a request. */
  static final class JsonStore implements ChatMemoryStore {
    private final Map<Object, String> rows = new ConcurrentHashMap<>();

    @Override
    public List<ChatMessage> getMessages(Object id) {
      return ChatMessageDeserializer.messagesFromJson(rows.getOrDefault(id, "[]"));
    }

    @Override
    public void updateMessages(Object id, List<ChatMessage> messages) {
      rows.put(id, ChatMessageSerializer.messagesToJson(messages));
    }

    @Override
    public void deleteMessages(Object id) {
      rows.remove(id);
    }

    @Override
    public CompletableFuture<List<ChatMessage>> getMessagesAsync(Object id) {
      return CompletableFuture.completedFuture(getMessages(id));
    }

    @Override
    public CompletableFuture<Void> updateMessagesAsync(Object id, List<ChatMessage> messages) {
      updateMessages(id, messages);
      return CompletableFuture.completedFuture(null);
    }
  }

  final AtomicReference<Instant> now = new AtomicReference<>(Instant.parse("2031-01-01T00:00:00Z"));
  final JsonStore memory = new JsonStore();

  /** "cat PATH" prints a file, and "edit PATH" replaces it. */
  final FakeRuntime runtime =
      FakeRuntime.create()
          .when(
              "cat ",
              cell ->
                  cell.print(
                      cell.file(cell.code().substring(4))
                          .map(bytes -> "<" + new String(bytes, UTF_8) + ">")
                          .orElse("<missing>")))
          .when(
              "edit ", cell -> cell.writeFile(cell.code().substring(5), "edited".getBytes(UTF_8)));

  private final List<SandboxRegistry> registries = new ArrayList<>();
  SandboxRegistry sandboxes = open(builder -> builder);

  @BeforeAll
  static void startServer() throws IOException {
    server = new ProviderServer();
  }

  @AfterAll
  static void stopServer() {
    server.close();
  }

  @AfterEach
  void closeRegistries() {
    registries.forEach(SandboxRegistry::close);
    server.reset();
  }

  /** Ollama's client has no asynchronous call. */
  static Stream<Arguments> everyClient() {
    return Arrays.stream(Provider.values())
        .flatMap(
            provider ->
                Arrays.stream(Mode.values())
                    .filter(mode -> provider != Provider.OLLAMA || mode != Mode.ASYNCHRONOUS)
                    .map(mode -> Arguments.of(provider, mode)));
  }

  final SandboxRegistry open(UnaryOperator<SandboxRegistry.Builder> settings) {
    SandboxRegistry.Builder builder =
        SandboxRegistry.builder().runtime(runtime).application("chat").clock(now::get);
    registries.add(settings.apply(builder).build());
    return registries.get(registries.size() - 1);
  }

  CodeInterpreter.Builder interpreter() {
    return CodeInterpreter.builder().registry(sandboxes);
  }

  /** A service with models and a memory, and no interpreter yet. */
  AiServices<Assistant> service(Provider provider) {
    return AiServices.builder(Assistant.class)
        .chatModel(server.model(provider))
        .streamingChatModel(server.streamingModel(provider))
        .chatMemoryProvider(
            id ->
                MessageWindowChatMemory.builder()
                    .id(id)
                    .maxMessages(200)
                    .chatMemoryStore(memory)
                    .build());
  }

  Assistant assistant(Provider provider, CodeInterpreter.Builder interpreter) {
    return interpreter.build().attachTo(service(provider)).build();
  }

  Assistant assistant() {
    return assistant(Provider.OPEN_AI, interpreter());
  }

  static String ask(Assistant assistant, String text, Content... files) {
    return Mode.PLAIN.ask(assistant, text, files);
  }

  /** What each piece of code prints, in a turn of its own. */
  static List<String> run(Assistant assistant, String... codes) {
    server.willRun(codes);
    ask(assistant, "go on");
    List<String> results =
        server.last().all("text").stream()
            .filter(part -> part.role().equals("tool"))
            .map(ProviderRequest.Part::value)
            .toList();
    return results.subList(results.size() - codes.length, results.size());
  }

  static Content file(String name, String text) {
    return Attachment.of(name, text.getBytes(UTF_8));
  }

  static byte[] image(String format, int width, int height) {
    return encode(new BufferedImage(width, height, BufferedImage.TYPE_BYTE_GRAY), format);
  }

  static byte[] encode(BufferedImage image, String format) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      ImageIO.write(image, format, bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
