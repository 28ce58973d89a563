package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.ArtifactsTest.contents;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.TokenStream;
import dev.langchain4j.service.UserMessage;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Links in the answers of real AI Services, whose model streams one character at a time. */
class ArtifactsAiServiceTest extends Stage {
  private static final String BEFORE = "It will be in [a](a.csv), see [1]";
  private static final String SHOWN_BEFORE = "It will be in a (a.csv is not available), see [1]";
  private static final String SHOWN = "![chart](png) [a](csv) [2]";

  private final StringBuilder streamed = new StringBuilder();
  private volatile boolean failing;
  private SandboxRegistry sandboxes;
  private Artifacts artifacts;

  interface Assistant {
    String chat(@MemoryId String conversation, @UserMessage String message);

    TokenStream stream(@MemoryId String conversation, @UserMessage String message);

    String ask(@UserMessage String message, InvocationParameters parameters);
  }

  @BeforeEach
  void start() {
    runtime.when(
        "work",
        cell ->
            cell.chart("line", "png".getBytes(UTF_8)).writeFile("a.csv", "csv".getBytes(UTF_8)));
    sandboxes = open();
    artifacts = sandboxes.get(id("ann")).artifacts();
  }

  private static ChatResponse reply(ChatRequest request) {
    ChatMessage last = request.messages().get(request.messages().size() - 1);
    ToolExecutionRequest call =
        ToolExecutionRequest.builder()
            .id("1")
            .name("run_python")
            .arguments("{\"code\":\"work\"}")
            .build();
    return ChatResponse.builder()
        .aiMessage(
            last instanceof ToolExecutionResultMessage result
                ? AiMessage.from(
                    ArtifactsTest.chartLinkIn(result.text()) + " [a](sandbox:/mnt/data/a.csv) [2]")
                : AiMessage.from(BEFORE, List.of(call)))
        .build();
  }

  private Assistant assistant(CodeInterpreter.Scope scope) {
    ChatModel model =
        new ChatModel() {
          @Override
          public ChatResponse doChat(ChatRequest request) {
            return reply(request);
          }
        };
    StreamingChatModel streaming =
        new StreamingChatModel() {
          @Override
          public void doChat(ChatRequest request, StreamingChatResponseHandler handler) {
            ChatResponse response = reply(request);
            Stream.of(response.aiMessage().text().split("")).forEach(handler::onPartialResponse);
            if (failing) {
              handler.onError(new IllegalStateException("cut off"));
            } else {
              handler.onCompleteResponse(response);
            }
          }
        };
    return CodeInterpreter.builder()
        .registry(sandboxes)
        .scope(scope)
        .build()
        .attachTo(AiServices.builder(Assistant.class))
        .chatModel(model)
        .streamingChatModel(streaming)
        .chatMemoryProvider(id -> MessageWindowChatMemory.withMaxMessages(20))
        .build();
  }

  private TokenStream stream(CodeInterpreter.Scope scope) {
    return artifacts.rewriteLinks(
        assistant(scope).stream("ann", "go"), artifact -> new String(artifact.read(), UTF_8));
  }

  @ParameterizedTest
  @EnumSource
  void should_rewrite_every_response_of_a_stream(CodeInterpreter.Scope scope) throws Exception {
    List<String> events = new CopyOnWriteArrayList<>();
    CompletableFuture<ChatResponse> done = new CompletableFuture<>();

    stream(scope)
        .onPartialResponse(streamed::append)
        .onIntermediateResponse(response -> events.add(response.aiMessage().text()))
        .onToolExecuted(tool -> events.add(streamed.toString()))
        .onCompleteResponse(done::complete)
        .onError(done::completeExceptionally)
        .start();

    assertThat(done.get(30, SECONDS).aiMessage().text()).isEqualTo(SHOWN);
    assertThat(events).containsExactly(SHOWN_BEFORE, SHOWN_BEFORE);
    assertThat(streamed).hasToString(SHOWN_BEFORE + SHOWN);
  }

  @Test
  void should_pass_on_what_it_held_back_before_an_error() throws Exception {
    failing = true;
    CompletableFuture<String> shown = new CompletableFuture<>();

    stream(CodeInterpreter.Scope.CONVERSATION)
        .onPartialResponseWithContext((piece, context) -> streamed.append(piece.text()))
        .onError(error -> shown.complete(streamed + error.getMessage()))
        .start();

    assertThat(shown.get(30, SECONDS)).isEqualTo(SHOWN_BEFORE + "cut off");
  }

  @Test
  void should_resolve_the_links_of_a_run_whose_sandbox_is_gone() {
    String answer = assistant(CodeInterpreter.Scope.RUN).chat("ann", "go");
    awaitEnds("ann RUN_ENDED");

    assertThat(contents(artifacts, answer)).isEqualTo(SHOWN);
    assertThat(contents(sandboxes.get(id("bob")).artifacts(), answer)).doesNotContain("](");
  }

  @Test
  void should_resolve_the_links_of_a_call_that_has_no_memory_id() {
    String answer =
        assistant(CodeInterpreter.Scope.RUN)
            .ask("go", CodeInterpreter.listening(artifacts.listener()));
    awaitEnds("- RUN_ENDED");

    assertThat(contents(artifacts, answer)).isEqualTo(SHOWN);
  }

  /** A method that a new release of LangChain4j adds would otherwise throw. */
  @Test
  void should_pass_on_every_kind_of_handler() {
    assertThat(RewritingTokenStream.class.getDeclaredMethods())
        .extracting(Method::getName)
        .containsAll(Stream.of(TokenStream.class.getMethods()).map(Method::getName).toList());
  }
}
