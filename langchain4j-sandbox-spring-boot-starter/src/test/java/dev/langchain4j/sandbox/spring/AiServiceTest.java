package dev.langchain4j.sandbox.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.sandbox.Attachment;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.Prerequisites;
import dev.langchain4j.sandbox.contract.ScriptedChatServer;
import dev.langchain4j.sandbox.spring.chat.ChatApplication;
import dev.langchain4j.sandbox.spring.chat.ChatApplication.Assistant;
import dev.langchain4j.sandbox.spring.chat.ChatApplication.Calculator;
import dev.langchain4j.sandbox.spring.chat.ChatApplication.Titles;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aop.framework.autoproxy.BeanNameAutoProxyCreator;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** Runs LangChain4j's own starter against a chat-completions server on loopback. */
class AiServiceTest {
  private final FakeRuntime runtime = FakeRuntime.create().when("6 * 7", cell -> cell.print("42"));
  private final ApplicationContextRunner application =
      new ApplicationContextRunner().withUserConfiguration(ChatApplication.class);
  private final ApplicationContextRunner onFake =
      application.withBean(FakeRuntime.class, () -> runtime);

  @Test
  void should_run_on_the_spring_boot_that_the_build_chose() {
    assertThat(SpringBootVersion.getVersion())
        .startsWith(System.getProperty("expected.boot.version", "3."));
  }

  @Test
  void should_add_the_enabled_tools_to_a_services_own_tools_and_tool_provider() {
    onFake
        .withPropertyValues(
            "langchain4j.sandbox.interpreter.languages=python",
            "langchain4j.sandbox.interpreter.instructions=Prices are in euros.",
            "langchain4j.sandbox.spec.timeout=17s")
        .run(
            context -> {
              assertThat(context.getBean(Assistant.class).chat("alice", "6 * 7")).isEqualTo("42");
              assertThat(toolNames(context))
                  .containsExactlyInAnyOrder("run_python", "reset_sandbox", "stock", "weather");
              assertThat(tools(context).toString()).contains("17 s", "Prices are in euros.");

              assertThat(context.getBean(Calculator.class).calculate("6 * 7")).startsWith("42\n");
              assertThat(toolNames(context)).containsExactly("run_python", "reset_sandbox");
            });
  }

  @Test
  void should_give_no_code_tools_to_a_service_that_did_not_ask() {
    onFake.run(this::assertTitlesCannotRunCode);
  }

  @Test
  void should_keep_an_interpreter_out_of_automatic_wiring_however_it_is_registered() {
    try (SandboxRegistry registry = SandboxRegistry.on(runtime)) {
      onFake
          .withBean("codeInterpreter", CodeInterpreter.class, () -> CodeInterpreter.of(registry))
          .run(
              context -> {
                assertTitlesCannotRunCode(context);
                assertThat(context.getBean(Assistant.class).chat("alice", "6 * 7")).isEqualTo("42");
              });
    }
  }

  @Test
  void should_end_a_runs_sandbox_when_its_call_completes_or_fails() {
    runtime.when("break", cell -> cell.print("FAIL"));
    onFake.run(
        context -> {
          assertThat(context.getBean(Assistant.class).once("6 * 7")).startsWith("42");
          await().until(() -> runtime.liveSandboxes() == 0);

          assertThatThrownBy(() -> context.getBean(Assistant.class).once("break"))
              .hasMessageContaining("FAIL");
          await().until(() -> runtime.liveSandboxes() == 0);
        });
  }

  @Test
  void should_answer_malformed_arguments_to_the_model() {
    onFake.run(
        context ->
            assertThat(context.getBean(Assistant.class).chat("alice", "{\"code\": \"a\nb"))
                .startsWith("Nothing was run: the arguments were not valid"));
  }

  @ParameterizedTest
  @CsvSource({
    "attachments=true, true, true, true",
    "attachments=false, false, false, true",
    "send-attachments=false, true, true, false",
    "preview-uploads=false, true, false, true"
  })
  void should_take_attachments_as_its_properties_say(
      String property, boolean saved, boolean quoted, boolean sent) {
    List<Content> files =
        List.of(
            Attachment.of("a.csv", "Ann,9".getBytes(UTF_8)),
            Attachment.of("b.pdf", "%PDF-1.4".getBytes(UTF_8)));
    onFake
        .withPropertyValues("langchain4j.sandbox.interpreter." + property)
        .run(
            context -> {
              context.getBean(Assistant.class).attach("alice", "Look", files);

              String request = context.getBean(ScriptedChatServer.class).requests.get(0).toString();
              assertThat(request.contains("Ann,9")).as("quoted").isEqualTo(quoted);
              assertThat(request.contains("data:application/pdf;base64,"))
                  .as("sent")
                  .isEqualTo(sent);
              assertThat(
                      context
                          .getBean(SandboxRegistry.class)
                          .get(ChatMemoryId.of("alice"))
                          .files()
                          .list())
                  .hasSize(saved ? 2 : 0);
            });
  }

  @Test
  void should_serve_a_streaming_method_behind_an_aspect() {
    List<String> advised = new CopyOnWriteArrayList<>();
    BeanNameAutoProxyCreator aspects = new BeanNameAutoProxyCreator();
    aspects.setBeanNames("*Assistant");
    aspects.setInterceptorNames("advice");
    MethodInterceptor advice =
        call -> {
          advised.add(call.getMethod().getName());
          return call.proceed();
        };
    onFake
        .withBean("advice", MethodInterceptor.class, () -> advice)
        .withBean(BeanNameAutoProxyCreator.class, () -> aspects)
        .run(
            context -> {
              CompletableFuture<String> answer = new CompletableFuture<>();
              context.getBean(Assistant.class).stream("alice", "6 * 7")
                  .onPartialResponse(text -> {})
                  .onCompleteResponse(response -> answer.complete(response.aiMessage().text()))
                  .onError(answer::completeExceptionally)
                  .start();

              assertThat(answer.get(30, SECONDS)).isEqualTo("42");
              assertThat(advised).contains("stream");
            });
  }

  @Test
  void should_refuse_to_make_a_service_whose_interpreter_is_missing() {
    try (SandboxRegistry registry = SandboxRegistry.on(runtime)) {
      onFake
          .withBean("other", CodeInterpreter.class, () -> CodeInterpreter.of(registry))
          .run(
              context ->
                  assertThatThrownBy(() -> context.getBean(Calculator.class))
                      .rootCause()
                      .hasMessageContaining("No bean named 'codeInterpreter'"));
    }
  }

  @Test
  void should_need_no_runtime_when_disabled() {
    application
        .withPropertyValues(
            "langchain4j.sandbox.enabled=false",
            "langchain4j.sandbox.runtime=unisolated",
            "langchain4j.sandbox.python=/no/such/python")
        .run(
            context -> {
              assertThat(context).doesNotHaveBean(SandboxRegistry.class);
              assertThatThrownBy(() -> context.getBean(Assistant.class).chat("alice", "6 * 7"))
                  .hasMessageContaining("run_python");
              assertThat(toolNames(context)).containsExactlyInAnyOrder("stock", "weather");
            });
  }

  @Test
  void should_run_real_python_for_each_conversation_and_end_it_with_the_context() {
    application
        .withPropertyValues(
            "langchain4j.sandbox.runtime=unisolated",
            "langchain4j.sandbox.python=" + Prerequisites.python())
        .run(
            context -> {
              Assistant assistant = context.getBean(Assistant.class);
              String pid = assistant.chat("alice", "import os; x = 6; os.getpid()");
              ProcessHandle kernel = ProcessHandle.of(Long.parseLong(pid)).orElseThrow();

              assertThat(assistant.chat("alice", "x * 7")).isEqualTo("42");
              assertThat(assistant.chat("bob", "x * 7")).contains("NameError");

              context.close();
              await().until(() -> !kernel.isAlive());
            });
  }

  /** The scripted model calls run_python even when it was not offered. */
  private void assertTitlesCannotRunCode(ApplicationContext context) {
    assertThatThrownBy(() -> context.getBean(Titles.class).title("6 * 7"))
        .hasMessageContaining("run_python");
    assertThat(toolNames(context)).containsExactlyInAnyOrder("stock", "weather");
    assertThat(runtime.cells()).isEmpty();
  }

  private static JsonNode tools(ApplicationContext context) {
    List<JsonNode> requests = context.getBean(ScriptedChatServer.class).requests;
    return requests.get(requests.size() - 1).path("tools");
  }

  private static List<String> toolNames(ApplicationContext context) {
    return tools(context).findValuesAsText("name");
  }
}
