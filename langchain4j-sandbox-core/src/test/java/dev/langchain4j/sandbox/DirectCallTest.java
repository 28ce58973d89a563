package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.approval.Decision;
import dev.langchain4j.sandbox.contract.ScriptedChatServer;
import dev.langchain4j.sandbox.store.ApprovalStore;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.tool.ToolProviderRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code call} and {@code toolSpecifications}, for callers that are not AI Services. */
class DirectCallTest extends Stage {
  interface Assistant {
    String chat(@MemoryId String id, @dev.langchain4j.service.UserMessage String message);
  }

  private static CodeResult python(CodeInterpreter interpreter, String id, String code) {
    return interpreter.call(id(id), "run_python", "{\"code\": \"" + code + "\"}");
  }

  @Test
  void should_use_the_conversations_own_sandbox() {
    SandboxRegistry registry = open();
    CodeInterpreter interpreter =
        CodeInterpreter.builder()
            .registry(registry)
            .metadata(context -> Map.of("user", context.chatMemoryId().toString()))
            .build();

    python(interpreter, "a", "set 1");

    assertThat(interpreter.runPython("get", contextOf("a")).text()).isEqualTo("1");
    assertThat(python(interpreter, "b", "get").text()).isEqualTo("nothing");
    assertThat(registry.list("user", "a")).hasSize(1);
    interpreter.call(id("a"), "reset_sandbox", null);
    assertThat(python(interpreter, "a", "get").text()).startsWith("nothing");
  }

  @Test
  void should_answer_any_arguments_as_an_ai_service_does() {
    CodeInterpreter interpreter = CodeInterpreter.of(open());
    try (ScriptedChatServer server = new ScriptedChatServer()) {
      Assistant assistant =
          interpreter
              .attachTo(AiServices.builder(Assistant.class))
              .chatModel(server.model())
              .chatMemoryProvider(id -> MessageWindowChatMemory.withMaxMessages(10))
              .build();

      assertThat(
              List.of(
                  "{\"code\": \"get\"}",
                  "{\"code\": \"get\", \"more\": 1}",
                  "{\"code\": \"two\nlines\"}",
                  "{\"code\": ",
                  "{\"code\": null}",
                  "{\"code\": 7}",
                  "{}"))
          .allSatisfy(
              json ->
                  assertThat(interpreter.call(id("a"), "run_python", json).text())
                      .isEqualTo(assistant.chat("b", json)));
    }
  }

  @Test
  void should_start_nothing_for_a_wrong_call() {
    CodeInterpreter interpreter =
        CodeInterpreter.builder().registry(open()).languages(Language.PYTHON).build();

    assertThat(interpreter.call(id("a"), "python", "{}").text())
        .contains("\"python\"", "run_python, reset_sandbox")
        .doesNotContain("run_shell");
    assertThat(interpreter.call(id("a"), "run_shell", "{\"command\": \"ls\"}").text())
        .contains("shell is not available");
    assertThat(new String[] {null, "", "null", "[]", "get", "{"})
        .allSatisfy(
            json ->
                assertThat(interpreter.call(id("a"), "run_python", json).text())
                    .startsWith("Nothing was run"));
    assertThat(runtime.liveSandboxes()).isZero();
  }

  @Test
  void should_wait_for_approval_and_tell_the_outcome_once(@TempDir Path folder) {
    CodeInterpreter interpreter =
        CodeInterpreter.builder()
            .registry(open())
            .approvalPolicy(call -> call.code().equals("get") ? Decision.allow() : Decision.ask())
            .approvalStore(ApprovalStore.inFolder(folder))
            .approvalWait(Duration.ZERO)
            .build();

    ApprovalRequest request = python(interpreter, "a", "set 1").pendingApproval().orElseThrow();

    assertThat(request.conversation()).contains(id("a"));
    assertThat(python(interpreter, "a", "get").text()).isEqualTo("nothing");
    interpreter.approvals().approve(request.id());
    assertThat(python(interpreter, "a", "get").text()).startsWith("1\n").contains("approved");
    assertThat(python(interpreter, "a", "get").text()).isEqualTo("1");
  }

  @Test
  void should_announce_an_upload_once() {
    SandboxRegistry registry = open();
    CodeInterpreter interpreter = CodeInterpreter.of(registry);
    registry.get(id("a")).files().write("sales.csv", "1,2");

    assertThat(python(interpreter, "a", "get").text()).contains("uploaded file: sales.csv");
    assertThat(python(interpreter, "a", "get").text()).isEqualTo("nothing");
  }

  @Test
  void should_end_a_runs_sandbox_with_the_call() {
    CodeInterpreter interpreter =
        CodeInterpreter.builder().registry(open()).scope(CodeInterpreter.Scope.RUN).build();

    assertThat(python(interpreter, "a", "set 1").execution()).isPresent();

    awaitEnds("a RUN_ENDED");
    assertThat(python(interpreter, "a", "get").text()).startsWith("nothing");
  }

  @Test
  void should_describe_the_tools_as_an_ai_service_gets_them() {
    SandboxSpec own = SandboxSpec.builder().timeout(Duration.ofSeconds(7)).build();
    SandboxRegistry registry =
        open(
            builder ->
                builder.specPerConversation(
                    id -> Map.of("a", own, "b", SandboxSpec.defaults()).get((String) id.value())));
    CodeInterpreter interpreter = CodeInterpreter.of(registry);
    ToolProviderRequest request =
        ToolProviderRequest.builder()
            .invocationContext(contextOf("a"))
            .userMessage(UserMessage.from("Hello"))
            .build();

    List<ToolSpecification> tools = interpreter.toolSpecifications(id("a"));

    assertThat(tools)
        .extracting(ToolSpecification::description)
        .containsExactlyInAnyOrderElementsOf(
            interpreter.toolProvider().provideTools(request).aiServiceTools().stream()
                .map(tool -> tool.toolSpecification().description())
                .toList());
    assertThat(tools).extracting(ToolSpecification::parameters).doesNotContainNull();
    assertThat(interpreter.toolSpecifications())
        .isEqualTo(interpreter.toolSpecifications(id("b")))
        .isNotEqualTo(tools);
    assertThat(runtime.liveSandboxes()).isZero();
  }
}
