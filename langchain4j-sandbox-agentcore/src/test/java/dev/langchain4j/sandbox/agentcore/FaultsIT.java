package dev.langchain4j.sandbox.agentcore;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.agentcore.Fault.Kind;
import dev.langchain4j.sandbox.contract.Prerequisites;
import dev.langchain4j.sandbox.contract.Tiers;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the service may do wrong. No cell runs twice, whatever it is. */
@Tag(Tiers.EXTENDED)
class FaultsIT extends ServiceFixture {
  private static final Predicate<String> INVOKE = containing("/tools/invoke");
  private static final Predicate<String> START = containing("/sessions/start");
  private static final Cell COUNT =
      Cell.javascript("globalThis.runs = (globalThis.runs ?? 0) + 1; console.log(runs)");

  private static Predicate<String> containing(String part) {
    return request -> request.contains(part);
  }

  @ParameterizedTest
  @CsvSource({
    "REFUSE, ThrottlingException",
    "REFUSE, ConflictException",
    "REFUSE, ServiceQuotaExceededException",
    "FAIL_AFTERWARDS, InternalServerException",
    "STREAM_EXCEPTION, ThrottlingException",
    "STREAM_EXCEPTION, InternalServerException",
    "STREAM_EVENT, InternalServerException",
    "CUT, InternalServerException"
  })
  void should_run_a_python_cell_once_and_lose_no_output(Kind kind, String error) {
    sandbox.run("runs = 0");
    Fault fault = service().fail(kind, error, 2, INVOKE);

    assertThat(sandbox.run("runs += 1; print('ran'); runs").text()).isEqualTo("ran\n1");

    assertThat(fault.isSpent()).isTrue();
    assertThat(sandbox.run("runs").value()).contains("1");
  }

  @Test
  void should_start_and_move_a_file_exactly_when_every_other_answer_is_lost() {
    byte[] bytes = new byte[5_000_000];
    new Random(1).nextBytes(bytes);
    AtomicInteger calls = new AtomicInteger();
    service()
        .fail(Kind.CUT, "InternalServerException", 1000, any -> calls.getAndIncrement() % 2 == 0);

    sandbox.files().write("data", bytes);

    assertThat(sandbox.files().read("data")).isEqualTo(bytes);
    assertThat(service().ready()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({
    "REFUSE, ThrottlingException",
    "FAIL_AFTERWARDS, InternalServerException",
    "STREAM_EXCEPTION, ThrottlingException",
    "STREAM_EVENT, ThrottlingException",
    "CUT, InternalServerException"
  })
  void should_run_a_script_once_and_move_a_file(Kind kind, String error) {
    Machine.requireNode();
    sandbox.run("1");
    Fault underCell = service().fail(kind, error, 2, INVOKE);
    assertThat(sandbox.run(COUNT).text()).isEqualTo("1");

    Fault underFile = service().fail(kind, error, 2, INVOKE);
    sandbox.files().write("note", "whole");

    assertThat(List.of(underCell, underFile)).allMatch(Fault::isSpent);
    assertThat(sandbox.run(COUNT).text()).isEqualTo("2");
    assertThat(sandbox.files().read("note")).asString().isEqualTo("whole");
  }

  @Test
  void should_bound_an_endless_stream() {
    sandbox.run("kept = 42");
    ObjectNode megabyte = ServedSession.result("x".repeat(1 << 20), false);
    service().results = real -> Collections.nCopies(1024, megabyte);

    assertThat(failure(Reason.UNAVAILABLE, () -> sandbox.files().list())).contains("over 32 MB");

    service().behave();
    assertThat(sandbox.run("kept").value()).contains("42");
  }

  @Test
  void should_read_an_answer_from_several_unstructured_results() {
    sandbox.run("1");
    service().results =
        real -> {
          String stdout = real.get(0).at("/structuredContent/stdout").asText();
          return List.of(
              ServedSession.result(stdout.substring(0, 5), false),
              ServedSession.result(stdout.substring(5), false));
        };

    assertThat(sandbox.run("6 * 7").value()).contains("42");
  }

  @Test
  void should_keep_the_sandbox_when_throttling_outlasts_the_retries() {
    sandbox.run("runs = 0");
    service().fail(Kind.REFUSE, "ThrottlingException", 1000, INVOKE);

    assertThat(sandbox.run("runs += 1").text())
        .contains("ThrottlingException", "did not run")
        .doesNotContain("111122223333");

    service().behave();
    assertThat(sandbox.run("runs").value()).contains("0");
  }

  @Test
  void should_never_do_a_file_request_that_it_reported_as_refused() {
    sandbox.files().write("kept", "old");
    service().fail(Kind.REFUSE, "AccessDeniedException", 1000, INVOKE);

    failure(Reason.UNAVAILABLE, () -> sandbox.files().delete("kept"));
    failure(Reason.UNAVAILABLE, () -> sandbox.files().write("kept", new byte[5_000_000]));

    service().behave();
    assertThat(sandbox.files().read("kept")).asString().isEqualTo("old");
  }

  @Test
  void should_leave_no_part_of_an_upload_that_was_refused_half_way() {
    sandbox.files().write("kept", "old");
    AtomicInteger calls = new AtomicInteger();
    Fault fault =
        service()
            .fail(Kind.REFUSE, "AccessDeniedException", 1, any -> calls.incrementAndGet() == 3);

    failure(Reason.UNAVAILABLE, () -> sandbox.files().write("kept", new byte[5_000_000]));

    assertThat(fault.isSpent()).isTrue();
    assertThat(sandbox.run("import os; os.listdir(), open('kept').read()").value())
        .contains("(['kept'], 'old')");
  }

  @Test
  void should_run_a_cell_once_when_refusals_follow_a_lost_answer() {
    sandbox.run("runs = 0");
    service().fail(Kind.CUT, "InternalServerException", 1, INVOKE);
    Fault refusals = service().fail(Kind.REFUSE, "AccessDeniedException", 3, INVOKE);

    assertThat(sandbox.run("runs += 1; runs").text()).isEqualTo("1");
    assertThat(refusals.isSpent()).isTrue();
  }

  @Test
  void should_hold_the_time_limit_when_the_service_never_answers() {
    sandbox.run("1");
    ServedSession session = onlySession();
    CompletableFuture<Boolean> released = new CompletableFuture<>();
    service().beforeRequest =
        request -> {
          if (INVOKE.test(request)) {
            released.join();
          }
        };
    try {
      Execution execution = sandbox.run(Cell.python("1").withTimeout(Duration.ofMillis(100)));

      assertThat(execution.status()).isEqualTo(Execution.Status.LOST);
      await().until(() -> !session.isReady());
    } finally {
      released.complete(true);
    }
  }

  @Test
  void should_say_that_a_session_expired_and_start_another() {
    python("total = 1");
    ServedSession session = onlySession();
    session.createdAt = session.createdAt.minusSeconds(session.timeoutSeconds + 1);

    assertThat(python("total").text()).contains("it reached its lifetime", "(total)");
    assertThat(python("'total' in globals()").text()).endsWith("False");
  }

  @Test
  void should_notice_a_session_that_ends_under_a_cell() {
    CompletableFuture<Execution> running =
        begin(sandbox, Cell.python("import time\nprint('asleep')\ntime.sleep(600)"));

    onlySession().terminate();

    assertThat(running.join().status()).isEqualTo(Execution.Status.LOST);
    assertThat(running.join().text()).contains("asleep", "its AgentCore session ended");
  }

  @Test
  void should_stop_a_session_whose_supervisor_died() {
    sandbox.run("import os");
    ServedSession session = onlySession();

    Execution execution = sandbox.run("os.kill(os.getppid(), 9); os._exit(0)");

    assertThat(execution.status()).isEqualTo(Execution.Status.LOST);
    await().until(() -> !session.isReady());
  }

  @Test
  void should_start_one_session_when_the_answer_is_lost() {
    service().fail(Kind.FAIL_AFTERWARDS, "InternalServerException", 2, START);
    int before = service().sessions.size();

    sandbox.run("1").orThrow();

    assertThat(service().sessions).hasSize(before + 1);
  }

  @Test
  void should_show_why_the_background_command_failed() {
    answerWith(stdout -> stdout.replace(Prerequisites.python().toString(), "/no/such/python"));

    assertThat(failure(Reason.START_FAILED, () -> sandbox.run("1"))).contains("/no/such/python");
    assertThat(service().ready()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"not JSON", "{\"data\": \"not Base64\"}", "{\"data\": \"f/////////8=\"}"})
  void should_end_a_sandbox_that_answers_nonsense(String nonsense) {
    sandbox.run("1");
    ServedSession session = onlySession();
    answerWith(stdout -> nonsense);

    assertThat(failure(Reason.LOST, () -> sandbox.files().list())).contains("broke the protocol");
    await().until(() -> !session.isReady());
  }

  private static void answerWith(UnaryOperator<String> stdout) {
    service().results =
        results -> {
          if (results.get(0).get("structuredContent") instanceof ObjectNode output
              && output.has("stdout")) {
            output.put("stdout", stdout.apply(output.get("stdout").asText()));
          }
          return results;
        };
  }

  @Test
  void should_report_a_quota_as_no_capacity() {
    service().fail(Kind.REFUSE, "ServiceQuotaExceededException", 1, START);

    assertThat(failure(Reason.NO_CAPACITY, () -> sandbox.run("1"))).contains("quota");
  }

  @Test
  void should_leave_no_session_when_a_start_fails() {
    service().fail(Kind.REFUSE, "AccessDeniedException", 1, INVOKE);

    assertThat(failure(Reason.UNAVAILABLE, () -> sandbox.run("1")))
        .contains("bedrock-agentcore:InvokeCodeInterpreter");
    assertThat(service().ready()).isEmpty();
  }
}
