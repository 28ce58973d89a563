package dev.langchain4j.sandbox.chat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.rag.AugmentationResult;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.service.AiServices;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When the model hears of what the application uploads. */
class AnnouncementsTest extends ChatFixture {
  private static final String NOTE = "[uploaded file: a.txt, 3 B]";

  interface Forgetful {
    String chat(String text);
  }

  final class Exporter {
    @Tool
    String export() {
      upload();
      return "exported";
    }
  }

  record Meanwhile(Runnable action) {
    @Tool
    void meanwhile() {
      action.run();
    }
  }

  private void upload() {
    sandboxes.get(ALICE).files().write("a.txt", "one");
  }

  private static void assertEachRequestSaysItOnce(int requests) {
    assertThat(server.requests)
        .hasSize(requests)
        .allSatisfy(request -> assertThat(request.json).containsOnlyOnce(NOTE));
  }

  @ParameterizedTest
  @MethodSource("everyClient")
  void should_say_it_in_the_first_request_and_keep_it_through_tool_rounds_and_turns(
      Provider provider, Mode mode) {
    Assistant assistant = assistant(provider, interpreter());
    upload();

    server.willRun("cat a.txt").willRun("cat a.txt");
    mode.ask(assistant, "Look");
    mode.ask(assistant, "Thanks");

    assertEachRequestSaysItOnce(4);
    assertThat(server.last().text("user")).isEqualTo("Look\n\n" + NOTE + "\nThanks");
    assertThat(((UserMessage) memory.getMessages("alice").get(0)).singleText()).isEqualTo("Look");
  }

  @ParameterizedTest
  @CsvSource({"PLAIN,false", "PLAIN,true", "STREAMING,true", "ASYNCHRONOUS,true"})
  void should_not_lose_it_with_a_failed_request(Mode mode, boolean memoryIsRolledBack) {
    Assistant assistant = assistant();
    upload();
    server.alsoRefuses = request -> server.requests.size() == 1;
    assertThatThrownBy(() -> mode.ask(assistant, "Look")).hasMessageContaining("refused");
    if (memoryIsRolledBack) {
      memory.deleteMessages("alice");
    }

    mode.ask(assistant, "Look");
    mode.ask(assistant, "Thanks");

    assertEachRequestSaysItOnce(3);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void should_not_tell_another_user_whom_a_caching_augmentor_gives_the_same_message(
      boolean memoryKeepsObjects) {
    AugmentationResult cached = new AugmentationResult(UserMessage.from("Look"), List.of());
    AiServices<Assistant> service = service(Provider.OPEN_AI).retrievalAugmentor(request -> cached);
    if (memoryKeepsObjects) {
      service.chatMemoryProvider(id -> MessageWindowChatMemory.withMaxMessages(10));
    }
    Assistant assistant = interpreter().build().attachTo(service).build();
    upload();

    assistant.chat("alice", "Look", List.of());
    assistant.chat("bob", "Look", List.of());
    assistant.chat("alice", "Look", List.of());

    assertThat(server.requests.remove(1).json).doesNotContain("a.txt");
    assertEachRequestSaysItOnce(2);
  }

  @Test
  void should_not_leave_it_on_a_cached_message_of_a_service_with_no_memory() {
    AugmentationResult cached = new AugmentationResult(UserMessage.from("Look"), List.of());
    Forgetful forgetful =
        CodeInterpreter.of(sandboxes.get(ALICE))
            .attachTo(AiServices.builder(Forgetful.class))
            .chatModel(server.model(Provider.OPEN_AI))
            .retrievalAugmentor(request -> cached)
            .build();
    upload();

    forgetful.chat("Look");
    forgetful.chat("Look");

    assertThat(server.requests.remove(1).json).doesNotContain("a.txt");
    assertEachRequestSaysItOnce(1);
  }

  @Test
  void should_not_tell_a_user_whose_call_has_the_same_cached_message_at_the_same_time() {
    AugmentationResult cached = new AugmentationResult(UserMessage.from("Look"), List.of());
    Sandbox bobs = sandboxes.get(ChatMemoryId.of("bob"));
    upload();
    Function<Sandbox, AiServices<Forgetful>> service =
        sandbox ->
            CodeInterpreter.of(sandbox)
                .attachTo(AiServices.builder(Forgetful.class))
                .chatModel(server.model(Provider.OPEN_AI))
                .retrievalAugmentor(request -> cached);
    Forgetful bob = service.apply(bobs).build();
    Meanwhile bobAsksTwice =
        new Meanwhile(
            () -> {
              bob.chat("Look");
              bobs.files().write("b.txt", "two");
              server.willRun("cat b.txt");
              bob.chat("Look");
            });

    server.willCall("meanwhile", "");
    service.apply(sandboxes.get(ALICE)).tools(bobAsksTwice).build().chat("Look");

    assertThat(server.requests).hasSize(5);
    assertThat(server.requests.get(0).json).contains(NOTE);
    assertThat(server.requests.subList(1, 4)).noneMatch(request -> request.json.contains("a.txt"));
    assertThat(server.requests.get(3).json).containsOnlyOnce("uploaded file: b.txt");
    assertThat(server.requests.get(4).json).doesNotContain("b.txt");
  }

  @Test
  void should_not_say_what_the_application_has_said() {
    upload();

    ask(assistant(), "Look " + sandboxes.get(ALICE).files().announceUploads());

    assertEachRequestSaysItOnce(1);
  }

  @ParameterizedTest
  @EnumSource
  void should_say_what_another_tool_uploads_in_the_next_request(Mode mode) {
    Assistant assistant =
        interpreter().build().attachTo(service(Provider.OPEN_AI)).tools(new Exporter()).build();

    server.willCall("export", "").willRun("cat a.txt");
    mode.ask(assistant, "Export it");
    mode.ask(assistant, "Thanks");

    assertThat(server.requests.remove(0).json).doesNotContain(NOTE);
    assertEachRequestSaysItOnce(3);
  }

  @Test
  void should_last_through_a_call_and_never_clear_a_memory_that_cannot_replace_its_messages() {
    ChatMemory appendOnly =
        new ChatMemory() {
          @Override
          public Object id() {
            return "alice";
          }

          @Override
          public void add(ChatMessage message) {
            memory.updateMessages(
                "alice", Stream.concat(messages().stream(), Stream.of(message)).toList());
          }

          @Override
          public List<ChatMessage> messages() {
            return memory.getMessages("alice");
          }

          @Override
          public void clear() {
            sandboxes.delete(ALICE);
          }
        };
    Assistant assistant =
        interpreter()
            .build()
            .attachTo(service(Provider.OPEN_AI))
            .chatMemoryProvider(id -> appendOnly)
            .build();
    upload();

    assertThat(run(assistant, "cat a.txt")).containsExactly("<one>");
    assertEachRequestSaysItOnce(2);
  }

  @Test
  void should_leave_the_first_lines_out_on_request() {
    ask(
        assistant(Provider.OPEN_AI, interpreter().previewUploads(false)),
        "Look",
        file("a.csv", "name,pay\nAnn,9"));

    assertThat(server.last().json)
        .contains("[uploaded file: a.csv, 14 B, text, encoding probably utf-8]")
        .doesNotContain("Ann");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void should_let_the_applications_transformer_see_it_whenever_that_was_set(boolean before) {
    UnaryOperator<ChatRequest> redact =
        request -> {
          String text = ((UserMessage) request.messages().get(0)).singleText();
          return request.toBuilder()
              .messages(UserMessage.from(text.replace("a.txt", "***")))
              .build();
        };
    CodeInterpreter interpreter = interpreter().build();
    AiServices<Assistant> service = service(Provider.OPEN_AI);
    Assistant assistant =
        before
            ? interpreter.attachTo(service.chatRequestTransformer(redact)).build()
            : interpreter.attachTo(service).chatRequestTransformer(redact).build();
    upload();

    ask(assistant, "Look");

    assertThat(server.last().text("user")).isEqualTo("Look\n\n[uploaded file: ***, 3 B]");
  }
}
