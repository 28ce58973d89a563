package dev.langchain4j.sandbox.rag;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.data.document.Document;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.rag.AugmentationRequest;
import dev.langchain4j.rag.AugmentationResult;
import dev.langchain4j.rag.RetrievalAugmentor;
import dev.langchain4j.rag.content.Content;
import dev.langchain4j.rag.query.Metadata;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.SandboxFiles;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.ScriptedChatServer;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import dev.langchain4j.service.AiServices;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WorkspaceRetrievalAugmentorTest {
  private static final Pattern PATH = Pattern.compile("retrieved/\\S+");
  private static final Content PRICES = named("prices.csv", "item,price\ntée,4.50");

  interface Assistant {
    String chat(String message);

    CompletableFuture<String> chatLater(String message);
  }

  /** The scripted model sends its prompt as code, and this prints the first file that it names. */
  private final FakeRuntime runtime =
      FakeRuntime.create()
          .when(
              "retrieved/",
              cell ->
                  cell.print(
                      "read " + new String(cell.file(paths(cell.code()).get(0)).get(), UTF_8)));

  private final SandboxRegistry registry = SandboxRegistry.on(runtime);
  private final CodeInterpreter interpreter = CodeInterpreter.of(registry);
  private final SandboxFiles files = registry.get(ChatMemoryId.of("alice")).files();

  @AfterEach
  void close() {
    registry.close();
  }

  @Test
  void should_save_content_in_the_conversations_workspace_and_name_the_path() {
    String prompt = prompt(PRICES);

    assertThat(prompt).startsWith("Total?\n\n");
    assertThat(paths(prompt)).singleElement().asString().matches("retrieved/prices-\\w{8}\\.csv");
    assertThat(files.read(paths(prompt).get(0)))
        .asString(UTF_8)
        .isEqualTo(PRICES.textSegment().text());
    assertThat(runtime.liveSandboxes()).isOne();
  }

  @Test
  void should_not_announce_the_files_again_as_uploads() {
    files.write("orders.csv", "id");
    prompt(IntStream.range(0, 30).mapToObj(i -> Content.from("n" + i)).toArray(Content[]::new));

    assertThat(interpreter.runPython("1", contextOf("alice")).text())
        .contains("uploaded file: orders.csv")
        .doesNotContain("retrieved/", "more files");
    assertThat(registry.get(ChatMemoryId.of("alice")).journal().entries())
        .filteredOn(entry -> entry.subject().startsWith("retrieved/"))
        .hasSize(30);
  }

  @Test
  void should_announce_the_files_when_the_message_cannot_name_them() {
    retrieving(PRICES).augment(request(SystemMessage.from("Be exact")));

    assertThat(files.announceUploads()).contains("retrieved/prices-");
  }

  @Test
  void should_use_the_runs_sandbox_in_plain_and_asynchronous_calls() throws Exception {
    try (ScriptedChatServer server = new ScriptedChatServer()) {
      Assistant assistant =
          interpreter
              .attachTo(AiServices.builder(Assistant.class))
              .chatModel(server.model())
              .retrievalAugmentor(retrieving(PRICES))
              .build();

      assertThat(assistant.chat("Total?")).contains("read item,price\ntée,4.50");
      assertThat(assistant.chatLater("Total?").get(30, SECONDS))
          .contains("read item,price\ntée,4.50");
      await().until(() -> runtime.liveSandboxes() == 0);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ../../orders.CSV         | orders-*.csv
          C:\\data\\q1 report.pdf  | q1_report-*.txt
          sitecustomize.py         | sitecustomize-*.txt
          -rf $(x) `y`;.json       | rf_x_y-*.json
          ..                       | excerpt-*.txt
          データ.csv                | excerpt-*.csv
          """)
  void should_keep_only_plain_characters_of_a_documents_name(String name, String expected) {
    String path = paths(prompt(named(name, "text"))).get(0);

    assertThat(path.replaceAll("-\\w{8}\\.", "-*.")).isEqualTo("retrieved/" + expected);
  }

  @Test
  void should_give_each_text_one_path_for_good() {
    List<String> first = paths(prompt(PRICES, PRICES));
    List<String> second = paths(prompt(named("prices.csv", "other"), PRICES));

    assertThat(first).containsExactly(second.get(1)).doesNotContain(second.get(0));
    assertThat(files.list("retrieved")).extracting(FileInfo::path).hasSameElementsAs(second);
  }

  @Test
  void should_bound_the_number_and_size_of_files_and_say_what_was_left_out() {
    String many =
        prompt(IntStream.range(0, 53).mapToObj(i -> Content.from("n" + i)).toArray(Content[]::new));
    String large = prompt(Content.from("x".repeat((16 << 20) + 1)), PRICES);

    assertThat(paths(many)).hasSize(50);
    assertThat(many).endsWith("could not be saved: 3.");
    assertThat(paths(large)).hasSize(1);
    assertThat(large).contains("excerpt 2").endsWith("could not be saved: 1.");
  }

  @Test
  void should_start_no_sandbox_when_nothing_was_retrieved() {
    assertThat(prompt()).isEqualTo("Total?");
    assertThat(runtime.liveSandboxes()).isZero();
  }

  @Test
  void should_go_on_without_files_when_the_sandbox_fails() {
    registry.close();

    assertThat(prompt(PRICES)).startsWith("Total?").endsWith("no file holds it.");
  }

  @Test
  void should_keep_the_rest_of_the_message_and_the_sources() {
    ImageContent image = ImageContent.from("AAAA", "image/png");
    UserMessage message = UserMessage.from("Alice", TextContent.from("Total?"), image);

    AugmentationResult result = retrieving(PRICES).augment(request(message));

    assertThat(result.contents()).containsExactly(PRICES);
    assertThat(((UserMessage) result.chatMessage()).name()).isEqualTo("Alice");
    assertThat(((UserMessage) result.chatMessage()).contents()).hasSize(2).endsWith(image);
  }

  @Test
  void should_cancel_the_retrieval_with_the_call() {
    CompletableFuture<AugmentationResult> retrieval = new CompletableFuture<>();
    RetrievalAugmentor slow =
        new Fixed(List.of()) {
          @Override
          public CompletableFuture<AugmentationResult> augmentAsync(AugmentationRequest request) {
            return retrieval;
          }
        };

    WorkspaceRetrievalAugmentor.of(slow, interpreter)
        .augmentAsync(request(UserMessage.from("Total?")))
        .cancel(true);

    assertThat(retrieval).isCancelled();
  }

  private static class Fixed implements RetrievalAugmentor {
    private final List<Content> contents;

    Fixed(List<Content> contents) {
      this.contents = contents;
    }

    @Override
    public AugmentationResult augment(AugmentationRequest request) {
      return new AugmentationResult(request.chatMessage(), contents);
    }

    @Override
    public CompletableFuture<AugmentationResult> augmentAsync(AugmentationRequest request) {
      return CompletableFuture.completedFuture(augment(request));
    }
  }

  private RetrievalAugmentor retrieving(Content... contents) {
    return WorkspaceRetrievalAugmentor.of(new Fixed(List.of(contents)), interpreter);
  }

  private String prompt(Content... contents) {
    AugmentationResult result = retrieving(contents).augment(request(UserMessage.from("Total?")));
    return ((UserMessage) result.chatMessage()).singleText();
  }

  private static AugmentationRequest request(ChatMessage message) {
    return new AugmentationRequest(message, Metadata.from(message, "alice", List.of()));
  }

  private static Content named(String name, String text) {
    TextSegment segment = TextSegment.from(text);
    segment.metadata().put(Document.FILE_NAME, name);
    return Content.from(segment);
  }

  private static List<String> paths(String text) {
    return PATH.matcher(text).results().map(MatchResult::group).toList();
  }
}
