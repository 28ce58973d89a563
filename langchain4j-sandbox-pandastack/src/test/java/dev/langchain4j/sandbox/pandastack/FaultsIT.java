package dev.langchain4j.sandbox.pandastack;

import static dev.langchain4j.sandbox.pandastack.StandIn.CREATE;
import static dev.langchain4j.sandbox.pandastack.StandIn.EXEC;
import static dev.langchain4j.sandbox.pandastack.StandIn.KEY;
import static dev.langchain4j.sandbox.pandastack.StandIn.TERMINAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.SandboxSpec.Limit;
import dev.langchain4j.sandbox.contract.Tiers;
import java.net.URI;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag(Tiers.EXTENDED)
class FaultsIT extends StandInFixture {
  private static String failureToPrepare(Reason reason, PandaStackRuntime.Builder runtime) {
    String message = failure(reason, () -> runtime.build().prepare(SandboxSpec.defaults()));
    assertThat(standIn.ids()).isEmpty();
    return message;
  }

  @Test
  void should_run_a_cell_once_and_lose_none_of_its_output_when_streams_drop() {
    sandbox.run("import os, time\nruns = 0");
    String code =
        "runs += 1\nfor i in range(40): print(i); time.sleep(0.05)\nwhile not os.path.exists('go'): time.sleep(0.05)";
    CompletableFuture<Execution> running = begin(sandbox, Cell.python(code));

    standIn.refuse(TERMINAL, 1, 429, "rate limit", 1);
    standIn.refuse(TERMINAL, 1, 502, "agent unreachable", 0);
    standIn.order("cut", Map.of());
    sandbox.files().write("between", new byte[1]);
    standIn.order("mute", Map.of());
    sandbox.files().write("go", new byte[1]);

    assertThat(running.join().stdout())
        .isEqualTo(IntStream.range(0, 40).mapToObj(i -> i + "\n").collect(Collectors.joining()));
    assertThat(sandbox.run("runs").text()).isEqualTo("1");
    assertThat(standIn.faultsLeft()).isZero();
  }

  /** Random bytes hold all that a terminal would otherwise translate, or take for a signal. */
  @Test
  void should_move_a_file_exactly_over_streams_that_keep_dropping() {
    byte[] content = new byte[6 << 20];
    new Random(1).nextBytes(content);
    int before = standIn.order("cuts", Map.of()).asInt();
    standIn.order("cut every", Map.of("bytes", 2 << 20));

    sandbox.files().write("data", content);

    assertThat(sandbox.files().read("data")).isEqualTo(content);
    assertThat(standIn.order("cuts", Map.of()).asInt() - before).isGreaterThanOrEqualTo(4);
  }

  @Test
  void should_start_through_throttling_a_late_row_and_lost_answers() {
    standIn.refuse(CREATE, 1, 429, "rate limit", 1);
    standIn.refuse("GET /v1/sandboxes", 1, 502, "agent unreachable", 0);
    standIn.order("delay rows", Map.of("seconds", 0.5));
    standIn.loseAnswers(EXEC, 2);

    assertThat(sandbox.run("6 * 7").value()).contains("42");
    assertThat(standIn.faultsLeft()).isZero();
    assertThat(standIn.ids()).hasSize(1);
  }

  @Test
  void should_not_repeat_a_create_whose_answer_was_lost_and_use_its_machine_next_time() {
    standIn.loseAnswers(CREATE, 1);
    standIn.order("delay rows", Map.of("seconds", 0));

    failure(Reason.UNAVAILABLE, () -> sandbox.run("1"));
    String made = standIn.onlyId();

    assertThat(sandbox.run("6 * 7").value()).contains("42");
    assertThat(standIn.onlyId()).isEqualTo(made);
  }

  @ParameterizedTest
  @CsvSource({
    "429, 0, concurrent sandbox limit reached, NO_CAPACITY, at its quota",
    "403, 0, quota.sandboxes_exceeded, NO_CAPACITY, at its quota",
    "429, 60, rate limit, BUSY, throttled",
    "503, 60, no compute capacity available, NO_CAPACITY, no room",
    "502, 0, no available compute node, NO_CAPACITY, no room",
    "507, 0, out of memory, NO_CAPACITY, no room",
    "500, 0, bake template key: mount rootfs, BAD_IMAGE, template cannot be used",
    "500, 0, internal server error, UNAVAILABLE, A call failed"
  })
  void should_give_each_refusal_its_reason(
      int status, int retryAfter, String error, Reason reason, String words) {
    standIn.refuse(CREATE, 1, status, error, retryAfter);

    assertThat(failure(reason, () -> sandbox.run("1"))).contains(words, error);
    assertThat(standIn.ids()).isEmpty();
  }

  @Test
  void should_fail_at_start_up_for_a_bad_key_or_endpoint() {
    assertThat(failureToPrepare(Reason.UNAVAILABLE, standIn.runtime().apiKey("pds_revoked")))
        .contains("API key was refused")
        .doesNotContain("pds_revoked");
    URI elsewhere = standIn.endpoint().resolve("/dashboard");
    assertThat(failureToPrepare(Reason.UNAVAILABLE, standIn.runtime().endpoint(elsewhere)))
        .contains("Check the endpoint");
  }

  @ParameterizedTest
  @CsvSource({
    "absent, BAD_IMAGE, unknown template",
    "no-python, BAD_IMAGE, needs python3",
    "no-namespaces, UNSUPPORTED, unshare"
  })
  void should_fail_at_start_up_for_a_template(String template, Reason reason, String words) {
    assertThat(failureToPrepare(reason, standIn.runtime().template(template))).contains(words);
  }

  @Test
  void should_name_the_limits_that_a_kernel_cannot_enforce() {
    PandaStackRuntime runtime =
        standIn
            .runtime()
            .endpoint(standIn.endpoint().resolve("/v1/"))
            .apiKey("pds_admin")
            .template("no-cgroups")
            .build();

    assertThat(runtime.prepare(SandboxSpec.defaults()).unenforced())
        .containsExactlyInAnyOrder(Limit.MEMORY, Limit.CPU, Limit.PROCESSES);
    assertThat(runtime.list(APPLICATION)).isEmpty();
  }

  @Test
  void should_refuse_more_memory_than_the_machine_has_and_leave_nothing() {
    use(SandboxSpec.builder().memoryBytes(1L << 45));

    assertThat(failure(Reason.UNSUPPORTED, () -> sandbox.run("1"))).contains("has room for");
    assertThat(standIn.ids()).isEmpty();
  }

  @Test
  void should_keep_the_key_out_of_the_machine_and_out_of_errors() {
    sandbox.run("1");
    String everything = standIn.asRoot("cat /proc/*/cmdline /proc/*/environ /run/*/*; ls -R /root");
    standIn.refuse(CREATE, 1, 400, "Bad header: Bearer " + KEY, 0);

    Throwable refusal = catchThrowable(() -> sandboxes.get(newConversation()).run("1"));

    assertThat(everything).contains("sandbox_guest", "TEMPLATE_SECRET").doesNotContain(KEY);
    assertThat(standIn.rows().toString()).doesNotContain(KEY);
    assertThat(refusal).hasMessageContaining("Bad header").hasMessageNotContaining(KEY);
  }

  @Test
  void should_outlast_its_lifetime_without_a_call_and_say_when_it_was_reaped() {
    long lifetime = SandboxSpec.defaults().lifetime().toSeconds();
    sandbox.run("frame = 1");
    standIn.order("reap", Map.of("seconds", lifetime));
    assertThat(sandbox.run("frame").value()).contains("1");
    CompletableFuture<Execution> running = beginSleeping();

    standIn.order("reap", Map.of("seconds", lifetime + 601));

    assertLost(running, "the service removed its virtual machine");
  }

  @Test
  void should_say_that_the_machine_stopped() {
    sandbox.run("frame = 1");
    CompletableFuture<Execution> running = beginSleeping();

    standIn.order("crash", Map.of("id", standIn.onlyId()));

    assertLost(running, "its virtual machine stopped");
  }

  @Test
  void should_say_that_the_supervisor_died() {
    sandbox.run("frame = 1");
    CompletableFuture<Execution> running = beginSleeping();

    killSupervisor();

    assertLost(running, "its process ended");
  }

  private CompletableFuture<Execution> beginSleeping() {
    return begin(sandbox, Cell.python("import time\nprint('asleep')\ntime.sleep(600)"));
  }

  private void assertLost(CompletableFuture<Execution> running, String cause) {
    assertThat(running.join().status()).isEqualTo(Execution.Status.LOST);
    assertThat(running.join().text()).contains(cause, "(frame)");
    assertThat(sandbox.run("'frame' in globals()").value()).contains("False");
    assertThat(standIn.ids()).hasSize(1);
  }
}
