package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.agentic.Agent;
import dev.langchain4j.agentic.AgenticServices;
import dev.langchain4j.agentic.UntypedAgent;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.contract.ScriptedChatServer;
import dev.langchain4j.sandbox.metrics.SandboxMetrics;
import dev.langchain4j.service.UserMessage;
import dev.langchain4j.service.V;
import dev.langchain4j.service.tool.ToolProviderRequest;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CodeInterpreterTest extends Stage {
  /** Stores what it is given. */
  public interface Writer {
    @Agent(outputKey = "written")
    @UserMessage("set {{secret}}")
    String write(@V("secret") String secret);
  }

  /** Reads what is stored. */
  public interface Reader {
    @Agent(outputKey = "read")
    @UserMessage("get {{secret}}")
    String read(@V("secret") String secret);
  }

  /** Equal by its number, and prints the same whatever that is. */
  static final class Opaque {
    final int number;

    Opaque(int number) {
      this.number = number;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Opaque opaque && opaque.number == number;
    }

    @Override
    public int hashCode() {
      return 0;
    }

    @Override
    public String toString() {
      return "same";
    }
  }

  @Test
  void should_keep_unequal_ids_apart() {
    CodeInterpreter interpreter = CodeInterpreter.of(open());
    Supplier<List<Object>> ids =
        () ->
            List.of(
                1,
                1L,
                "1",
                1.0,
                new Opaque(1),
                new Opaque(2),
                "\ud800",
                "\ud801",
                List.of("a, b"),
                List.of("a", "b"));
    for (int i = 0; i < ids.get().size(); i++) {
      interpreter.runPython("set " + i, contextOf(ids.get().get(i)));
    }

    assertThat(ids.get())
        .extracting(id -> interpreter.runPython("get", contextOf(id)).text())
        .containsExactly("0", "1", "2", "3", "4", "5", "6", "7", "8", "9");
    assertThatThrownBy(() -> ChatMemoryId.of("default")).hasMessageContaining("@MemoryId");
    assertThatThrownBy(() -> ChatMemoryId.of(null)).hasMessageContaining("@MemoryId");
  }

  @Test
  void should_answer_bad_code_without_starting_anything() {
    CodeInterpreter interpreter =
        CodeInterpreter.builder().registry(open()).languages(Language.PYTHON).build();

    assertThat(interpreter.runPython(null, contextOf("a")).text())
        .contains("\"code\" is missing or blank");
    assertThat(interpreter.runPython(" \n", contextOf("a")).text())
        .contains("\"code\" is missing or blank");
    assertThat(interpreter.runPython("```python\n```", contextOf("a")).text())
        .contains("empty code fence");
    assertThat(interpreter.runPython("é".repeat(600_000), contextOf("a")).text())
        .contains("over the limit of 1 MB");
    assertThat(interpreter.runShell("ls", contextOf("a")).text())
        .contains("shell is not available");
    assertThat(runtime.liveSandboxes()).isZero();
  }

  @Test
  void should_keep_the_hosts_details_from_the_model() {
    ObservedRuntime down = new ObservedRuntime(runtime);
    down.beforeStart =
        request -> {
          throw new SandboxException(Reason.UNAVAILABLE, "no engine at /run/private.sock");
        };

    CodeResult result =
        CodeInterpreter.of(open(builder -> builder.runtime(down))).runPython("get", contextOf("a"));

    assertThat(result.text()).contains("unavailable").doesNotContain("private");
    assertThat(result.failure().orElseThrow()).hasMessageContaining("/run/private.sock");
  }

  @Test
  void should_end_a_run_after_five_idle_minutes_without_listeners() {
    SandboxRegistry registry = open();
    CodeInterpreter interpreter =
        CodeInterpreter.builder()
            .registry(registry)
            .scope(CodeInterpreter.Scope.RUN)
            .metadata(context -> Map.of("run", "7"))
            .build();
    InvocationContext request = contextOf("a");
    interpreter.runPython("set 1", request);

    assertThat(interpreter.runPython("get", request).text()).isEqualTo("1");
    assertThat(interpreter.runPython("get", contextOf("a")).text()).startsWith("nothing");
    assertThat(registry.list("run", "7")).hasSize(2);
    advance(Duration.ofMinutes(5));

    awaitEnds("a IDLE", "a IDLE");
  }

  @Test
  void should_share_one_sandbox_and_say_so() {
    CodeInterpreter interpreter = CodeInterpreter.of(open().open());
    interpreter.runPython("set 1", contextOf("default"));

    assertThat(interpreter.runPython("get", contextOf("b")).text()).isEqualTo("1");
    ToolProviderRequest request =
        ToolProviderRequest.builder()
            .invocationContext(contextOf("b"))
            .userMessage(dev.langchain4j.data.message.UserMessage.from("hi"))
            .build();
    assertThat(interpreter.toolProvider().provideTools(request).tools().keySet())
        .filteredOn(tool -> tool.name().startsWith("run_"))
        .hasSize(3)
        .allSatisfy(
            tool -> assertThat(tool.description()).contains("other agents use the same", "prefix"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void should_give_a_workflow_one_kernel_or_one_for_each_agent(boolean perAgent) {
    SandboxRegistry registry = open();
    CodeInterpreter interpreter =
        CodeInterpreter.builder().registry(registry).sandboxPerAgent(perAgent).build();
    try (ScriptedChatServer server = new ScriptedChatServer()) {
      Writer writer =
          AgenticServices.agentBuilder(Writer.class)
              .chatModel(server.model())
              .tools(interpreter)
              .build();
      Reader reader =
          AgenticServices.agentBuilder(Reader.class)
              .chatModel(server.model())
              .tools(interpreter)
              .build();
      UntypedAgent both =
          AgenticServices.sequenceBuilder().subAgents(writer, reader).outputKey("read").build();
      UntypedAgent readOnly =
          AgenticServices.sequenceBuilder().subAgents(reader).outputKey("read").build();

      assertThat(both.invoke(Map.of("secret", "one"))).isEqualTo(perAgent ? "nothing" : "one");
      assertThat(readOnly.invoke(Map.of("secret", "x"))).isEqualTo("nothing");
      assertThat(both.invoke(Map.of("secret", "two"))).isEqualTo(perAgent ? "nothing" : "two");
      assertThat(registry.list()).hasSize(perAgent ? 5 : 3);
    }
  }

  @Test
  void should_keep_meters_with_no_tag_for_a_conversation() {
    MeterRegistry meters = new SimpleMeterRegistry();
    SandboxRegistry registry =
        open(builder -> builder.listener(SandboxMetrics.in(meters)).maxSandboxes(2).maxWaiting(0));
    Stream.of("alice", "bob", "carol")
        .forEach(name -> CodeInterpreter.of(registry).runPython("get", contextOf(name)));
    registry.evict(id("bob"));

    assertThat(meters.get("sandbox.live").gauge().value()).isEqualTo(1);
    assertThat(meters.get("sandbox.running").gauge().value()).isZero();
    assertThat(
            meters
                .get("sandbox.executions")
                .tags("language", "python", "status", "ok")
                .timer()
                .count())
        .isEqualTo(2);
    assertThat(meters.get("sandbox.ends").tags("cause", "evicted").timer().count()).isEqualTo(1);
    assertThat(meters.get("sandbox.start.failures").tags("reason", "no_capacity").counter().count())
        .isEqualTo(1);
    assertThat(meters.getMeters())
        .flatMap(meter -> meter.getId().getTags())
        .map(tag -> tag.getKey())
        .containsOnly("language", "status", "cause", "reason", "result");
  }

  @Test
  void should_log_no_code_output_or_memory_id() {
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    PrintStream original = System.err;
    System.setErr(new PrintStream(log, true, UTF_8));
    try {
      runtime.when("PRIVATE", cell -> cell.print("PRIVATE").fail("PRIVATE", "PRIVATE"));
      SandboxRegistry registry =
          open(
              builder ->
                  builder
                      .specPerConversation(
                          id ->
                              id.value().equals("PRIVATE-2")
                                  ? SandboxSpec.builder().setupCode("PRIVATE").build()
                                  : SandboxSpec.defaults())
                      .listener(
                          new SandboxListener() {
                            @Override
                            public void onExecution(Execution execution) {
                              throw new IllegalStateException(execution.code());
                            }
                          }));
      CodeInterpreter interpreter = CodeInterpreter.of(registry);
      Stream.of("PRIVATE-1", "PRIVATE-2", "default", "default")
          .forEach(name -> interpreter.runPython("PRIVATE", contextOf(name)));
      registry.close();
    } finally {
      System.setErr(original);
    }

    assertThat(log.toString(UTF_8))
        .contains("listener threw", "set-up failed")
        .containsOnlyOnce("has no @MemoryId")
        .doesNotContain("PRIVATE");
  }
}
