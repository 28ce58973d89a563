package dev.langchain4j.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.UserMessage;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** A sandbox that starts while the model thinks. */
class StartWithRequestTest extends SharedStoreStage {
  interface Assistant {
    String chat(@MemoryId String id, @UserMessage String text, @UserMessage List<Content> files);
  }

  private final ObservedRuntime observed = new ObservedRuntime(runtime);
  private SandboxRegistry sandboxes;
  private Assistant assistant;
  private Runnable thinking = () -> {};
  private String code = "";

  /** Thinks, runs the code if there is any, and answers with the tool's result. */
  private final ChatModel model =
      new ChatModel() {
        @Override
        public ChatResponse doChat(ChatRequest request) {
          ChatMessage last = request.messages().get(request.messages().size() - 1);
          if (last instanceof ToolExecutionResultMessage result) {
            return ChatResponse.builder().aiMessage(AiMessage.from(result.text())).build();
          }
          thinking.run();
          ToolExecutionRequest call =
              ToolExecutionRequest.builder()
                  .name("run_python")
                  .arguments("{\"code\": \"%s\"}".formatted(code))
                  .build();
          AiMessage answer = code.isEmpty() ? AiMessage.from("Hello") : AiMessage.from(call);
          return ChatResponse.builder().aiMessage(answer).build();
        }
      };

  private void serve(UnaryOperator<SandboxRegistry.Builder> settings) {
    serve(settings, CodeInterpreter.Scope.CONVERSATION);
  }

  private void serve(UnaryOperator<SandboxRegistry.Builder> settings, CodeInterpreter.Scope scope) {
    sandboxes = open(builder -> settings.apply(builder.runtime(observed).application("shop")));
    assistant =
        CodeInterpreter.builder()
            .registry(sandboxes)
            .scope(scope)
            .startWithRequest(true)
            .build()
            .attachTo(AiServices.builder(Assistant.class))
            .chatModel(model)
            .chatMemoryProvider(id -> MessageWindowChatMemory.withMaxMessages(50))
            .build();
  }

  private String ask(String user, String cell, Content... files) {
    code = cell;
    return assistant.chat(user, "Go on", List.of(files));
  }

  private void awaitIdle(int count) {
    await()
        .until(
            () -> sandboxes.list().stream().map(SandboxInfo::state).toList(),
            states -> states.size() == count && !states.contains(SandboxInfo.State.BUSY));
  }

  @Test
  void should_start_while_the_model_thinks_with_the_spec_of_the_requests_thread() {
    ThreadLocal<String> tenant = ThreadLocal.withInitial(() -> "nobody");
    serve(
        builder ->
            builder.specPerConversation(
                id -> SandboxSpec.builder().metadata(SandboxSpec.TENANT, tenant.get()).build()));
    thinking = () -> awaitIdle(1);
    tenant.set("acme");

    ask("alice", "set 7");

    assertThat(ask("alice", "get")).isEqualTo("7");
    assertThat(observed.starts).hasValue(1);
    assertThat(sandboxes.list().get(0).metadata()).isEqualTo(Map.of(SandboxSpec.TENANT, "acme"));
  }

  @Test
  void should_not_hold_up_the_request_and_share_the_start_with_its_cell() {
    serve(builder -> builder.maxSandboxes(1));
    Semaphore slow = new Semaphore(0);
    observed.beforeStart = request -> slow.acquireUninterruptibly();

    assertThat(ask("alice", "")).isEqualTo("Hello");
    thinking = slow::release;

    assertThat(ask("alice", "get")).startsWith("nothing");
    assertThat(observed.starts).hasValue(1);
  }

  @Test
  void should_evict_nobody_and_be_the_first_to_make_room_unannounced() {
    serve(builder -> builder.maxSandboxes(2));
    sandboxes.get(id("old")).run("set 1");
    advance(Duration.ofMinutes(10));
    ask("alice", "");
    awaitIdle(2);

    ask("bob", "");
    assertThat(ask("carol", "get")).startsWith("nothing");

    awaitEnds("alice CAPACITY");
    assertThat(observed.starts).hasValue(3);
    sandboxes.delete(id("carol"));
    assertThat(ask("alice", "get")).isEqualTo(ask("old", "get").replace("1", "nothing"));
  }

  @Test
  void should_evict_nobody_when_the_cell_overtakes_the_early_start() {
    CompletableFuture<Boolean> heldUp = new CompletableFuture<>();
    CompletableFuture<Boolean> answered = new CompletableFuture<>();
    // An early start reads the clock on its way to a slot that had a sandbox before.
    InstantSource holdingUp =
        () -> {
          boolean early = Thread.currentThread().getName().equals("sandbox-background");
          if (early && heldUp.complete(true)) {
            answered.completeOnTimeout(false, 30, SECONDS).join();
          }
          return now.get();
        };
    serve(builder -> builder.clock(holdingUp).maxSandboxes(2));
    sandboxes.get(id("old")).run("set 1");
    sandboxes.get(id("alice")).run("set 2");
    sandboxes.evict(id("alice"));
    advance(Duration.ofMinutes(10));
    assertThat(heldUp).isNotDone();
    thinking = () -> await().until(heldUp::isDone);

    assertThat(ask("alice", "get")).startsWith("nothing");

    assertThat(answered.complete(true)).isTrue();
    assertThat(sandboxes.get(id("old")).run("get").text()).isEqualTo("1");
  }

  @Test
  void should_still_tell_of_the_loss_before_it_and_of_one_after_its_use() {
    serve(builder -> builder);
    ask("alice", "set 7");
    advance(Duration.ofMinutes(31));
    awaitEnds("alice IDLE");
    ask("alice", "");
    awaitIdle(1);
    sandboxes.evict(id("alice"));
    thinking = () -> awaitIdle(1);

    assertThat(ask("alice", "get")).contains("nothing", "idle").doesNotContain("evicted");
    runtime.loseAll();
    awaitEnds("alice IDLE", "alice EVICTED", "alice LOST");
    assertThat(ask("alice", "get")).contains("nothing", "The earlier sandbox ended");
  }

  @Test
  void should_restore_and_take_in_attachments_and_then_be_protected() {
    serve(builder -> builder.store(shared).maxSandboxes(1).capacityTimeout(Duration.ZERO));
    sandboxes.get(id("alice")).files().write("old.txt", "kept".getBytes(UTF_8));
    sandboxes.evict(id("alice"));

    ask("alice", "", Attachment.of("orders.csv", "a,b".getBytes(UTF_8)));
    awaitIdle(1);

    assertThat(ask("bob", "get")).doesNotContain("nothing");
    assertThat(sandboxes.get(id("alice")).files().list())
        .extracting(FileInfo::path)
        .containsExactly("old.txt", "orders.csv");
  }

  @Test
  void should_save_when_quiet_and_hand_over_like_any_other_sandbox() {
    serve(builder -> builder.store(shared).checkpointDelay(Duration.ofSeconds(1)));
    thinking = () -> awaitIdle(1);
    ask("a", "set 7");
    advance(Duration.ofSeconds(2));
    await().until(() -> checkpointsOfA() == 1);

    ask("a", "set 8");

    assertThat(another().get(id("a")).run("get").stdout()).isEqualTo("8\n");
  }

  @Test
  void should_leave_a_conversation_with_the_instance_that_has_it() {
    Sandbox elsewhere = another().get(id("a"));
    elsewhere.run("set 7");
    serve(builder -> builder.store(shared).maxSandboxes(1));

    ask("a", "");
    ask("bob", "get"); // It gets the one permit only once the early start is over.

    assertThat(observed.starts).hasValue(1);
    assertThat(elsewhere.run("get").notes()).isEmpty();
  }

  @Test
  void should_keep_the_news_of_a_loss_that_only_the_application_saw() {
    serve(builder -> builder);
    ask("alice", "set 7");
    CompletableFuture<Execution> cell = block(sandboxes.get(id("alice")));
    runtime.loseAll();
    assertThat(cell.join().status()).isEqualTo(Execution.Status.LOST);
    ask("alice", "");
    awaitIdle(1);

    sandboxes.evict(id("alice"));

    assertThat(ask("alice", "get")).contains("The earlier sandbox ended");
  }

  @Test
  void should_leave_a_failed_start_to_the_cell_and_keep_no_permit() {
    serve(builder -> builder.maxSandboxes(1));
    observed.beforeStart =
        request -> {
          if (observed.starts.get() == 1) {
            throw new IllegalStateException("The engine is away");
          }
        };
    assertThat(ask("alice", "")).isEqualTo("Hello");
    await().until(() -> observed.starts.get() == 1);

    assertThat(ask("bob", "get")).startsWith("nothing");
  }

  @Test
  void should_leave_nothing_of_a_run_however_soon_it_ends() {
    serve(builder -> builder.maxSandboxes(2), CodeInterpreter.Scope.RUN);
    for (int request = 0; request < 50; request++) {
      ask("alice", "");
    }
    assertThat(ask("alice", "get")).startsWith("nothing");

    await().until(() -> runtime.liveSandboxes() == 0);
    try (Sandbox one = sandboxes.open();
        Sandbox two = sandboxes.open()) {
      one.run("get").orThrow();
      two.run("get").orThrow();
    }
  }
}
