package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.data.message.Content;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.approval.Decision;
import dev.langchain4j.sandbox.contract.ScriptedChatServer;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.Result;
import dev.langchain4j.service.UserMessage;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SpecPerRunTest extends Stage {
  private static final SandboxSpec BASE = SandboxSpec.builder().metadata("app", "sales").build();

  interface Extractor {
    Result<String> extract(
        @UserMessage String code, @UserMessage List<Content> files, InvocationParameters tenant);
  }

  private static InvocationContext callOf(String memoryId, String tenant) {
    InvocationContext call = contextOf(memoryId);
    call.invocationParameters().put("tenant", tenant);
    return call;
  }

  private static SandboxSpec.Builder forTenant(InvocationContext call, SandboxSpec spec) {
    return spec.toBuilder().metadata("tenant", call.invocationParameters().get("tenant"));
  }

  private static CodeInterpreter.Builder withHelpers(SandboxRegistry registry) {
    return CodeInterpreter.builder()
        .registry(registry)
        .specPerRun(
            (call, spec) ->
                forTenant(call, spec)
                    .setupCode("set helpers of " + call.invocationParameters().get("tenant"))
                    .build());
  }

  private static Execution executionOf(CodeResult result) {
    return result.execution().orElseThrow();
  }

  @Test
  void should_give_each_call_with_no_memory_id_its_tenant_and_helpers() {
    CodeInterpreter interpreter = withHelpers(open(builder -> builder.spec(BASE))).build();

    for (String tenant : List.of("acme", "zeta")) {
      Execution run = executionOf(interpreter.runPython("get", callOf("default", tenant)));
      assertThat(run.stdout()).isEqualTo("helpers of " + tenant + "\n");
      assertThat(run.metadata()).isEqualTo(Map.of("app", "sales", "tenant", tenant));
    }
    assertThat(interpreter.runPython("get", callOf("ann", "acme")).text()).isEqualTo("nothing");
  }

  @Test
  void should_start_from_the_conversations_spec_and_end_with_the_calls_metadata() {
    SandboxRegistry registry = open(builder -> builder.specPerConversation(id -> BASE));
    CodeInterpreter interpreter =
        withHelpers(registry)
            .scope(CodeInterpreter.Scope.RUN)
            .metadata(call -> Map.of("tenant", "chosen"))
            .build();

    assertThat(executionOf(interpreter.runPython("get", callOf("ann", "acme"))).metadata())
        .isEqualTo(Map.of("app", "sales", "tenant", "chosen"));
    advance(Duration.ofMinutes(5));
    awaitEnds("ann IDLE");
  }

  @Test
  void should_use_the_warm_pool_only_for_a_spec_that_fits_it() {
    SandboxRegistry registry = open(builder -> builder.spec(BASE).warmPool(1));
    await().until(() -> registry.list().size() == 1);
    String pooled = registry.list().get(0).id();
    CodeInterpreter smaller =
        CodeInterpreter.builder()
            .registry(registry)
            .specPerRun((call, spec) -> spec.toBuilder().memoryBytes(256 << 20).build())
            .build();
    CodeInterpreter labelled =
        CodeInterpreter.builder()
            .registry(registry)
            .specPerRun((call, spec) -> forTenant(call, spec).build())
            .build();

    assertThat(
            executionOf(smaller.runPython("get", contextOf("default"))).sandboxId().orElseThrow())
        .isNotEqualTo(pooled);
    assertThat(executionOf(labelled.runPython("get", callOf("default", "acme"))).sandboxId())
        .contains(pooled);
  }

  @Test
  void should_start_an_approved_cells_sandbox_for_the_caller_and_not_for_the_approver() {
    ThreadLocal<String> user = ThreadLocal.withInitial(() -> "caller");
    CodeInterpreter interpreter =
        CodeInterpreter.builder()
            .registry(open())
            .specPerRun((call, spec) -> spec.toBuilder().metadata("user", user.get()).build())
            .approvalPolicy(call -> Decision.ask())
            .build();
    CompletableFuture<CodeResult> result =
        inBackground(() -> interpreter.runPython("get", contextOf("default")));
    await().until(() -> !interpreter.approvals().pending().isEmpty());
    ApprovalRequest request = interpreter.approvals().pending().get(0);

    user.set("approver");
    interpreter.approvals().approve(request.id());

    assertThat(request.metadata()).isEqualTo(Map.of("user", "caller"));
    assertThat(executionOf(result.join()).metadata()).isEqualTo(Map.of("user", "caller"));
  }

  @Test
  void should_describe_the_runs_own_limits_and_give_it_its_attachments() {
    runtime.when("read", cell -> cell.print(new String(cell.file("a.csv").orElseThrow(), UTF_8)));
    SandboxRegistry registry = open();
    CodeInterpreter interpreter =
        CodeInterpreter.builder()
            .registry(registry)
            .sendAttachments(false)
            .specPerRun(
                (call, spec) -> forTenant(call, spec).timeout(Duration.ofSeconds(17)).build())
            .build();
    try (ScriptedChatServer server = new ScriptedChatServer()) {
      Result<String> result =
          interpreter
              .attachTo(AiServices.builder(Extractor.class).chatModel(server.model()))
              .build()
              .extract(
                  "read",
                  List.of(Attachment.of("a.csv", "1200".getBytes(UTF_8))),
                  InvocationParameters.from("tenant", "acme"));

      assertThat(server.requests.get(0).path("tools").toString()).contains("17 s");
      assertThat(result.content()).startsWith("1200");
    }
    assertThat(registry.delete("tenant", "acme")).isOne();
  }

  @Test
  void should_start_no_sandbox_if_the_function_fails() {
    CodeResult result = withHelpers(open()).build().runPython("get", contextOf("default"));

    assertThat(result.failure().orElseThrow()).hasCauseInstanceOf(IllegalArgumentException.class);
    assertThat(runtime.liveSandboxes()).isZero();
  }

  @Test
  void should_refuse_it_for_a_shared_sandbox() {
    CodeInterpreter.Builder builder =
        CodeInterpreter.builder().sandbox(open().open()).specPerRun((call, spec) -> spec);

    assertThatIllegalArgumentException().isThrownBy(builder::build);
  }
}
