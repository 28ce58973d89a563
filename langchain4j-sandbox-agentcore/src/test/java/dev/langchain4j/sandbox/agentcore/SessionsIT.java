package dev.langchain4j.sandbox.agentcore;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.SampleCode;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Naming, finding, sharing and ending sessions, and the runtime's set-up. */
@Tag(Tiers.EXTENDED)
class SessionsIT extends ServiceFixture {
  @Test
  void should_find_a_conversation_again_after_a_restart_on_a_later_page() {
    List<ServedSession> strangers =
        Stream.generate(() -> service().add("someone-else", 900)).limit(5).toList();
    SandboxSpec spec = SandboxSpec.builder().setupCode("total = 0").build();
    try (SandboxRegistry before = registry().spec(spec).build()) {
      before.get(conversation).run("total += 42").orThrow();
    }

    try (SandboxRegistry after = registry().spec(spec).build()) {
      assertThat(after.list()).hasSize(1);
      assertThat(after.get(conversation).run("total").value()).contains("42");
      after.delete(conversation);
    }

    assertThat(service().ready()).isEqualTo(strangers);
    strangers.forEach(ServedSession::terminate);
  }

  @Test
  void should_add_new_code_to_a_session_that_outlives_a_deployment(@TempDir Path folder) {
    Path acme = SampleCode.write(folder.resolve("acme/__init__.py"), "VERSION = 1");
    SampleCode.write(acme.resolve("later.py"), "VERSION = 1");
    SandboxSpec.Builder spec = SandboxSpec.builder().pythonPackage(acme);
    try (SandboxRegistry before = registry().spec(spec.build()).build()) {
      before.get(conversation).run("import acme").orThrow();
    }
    SampleCode.write(acme.resolve("later.py"), "VERSION = 2");
    spec.pythonPackage(SampleCode.write(folder.resolve("added/__init__.py"), "VERSION = 2"));

    try (SandboxRegistry after = registry().spec(spec.build()).build()) {
      String code = "import acme.later, added; acme.VERSION, acme.later.VERSION, added.VERSION";
      assertThat(after.get(conversation).run(code).value()).as("no mix").contains("(1, 1, 2)");
    }
  }

  @Test
  void should_name_sessions_by_digest_and_keep_applications_apart() {
    sandbox.run("secret = 1");
    assertThat(onlySession().name).matches("lc4j-[0-9a-f]{16}-[0-9a-f]{40}-[0-9a-f-]{36}");

    try (SandboxRegistry other = registry().application("support-chat").build()) {
      assertThat(other.list()).isEmpty();
      assertThat(other.get(conversation).run("'secret' in globals()").value()).contains("False");
      other.delete(conversation);
    }
  }

  @Test
  void should_end_a_race_of_two_instances_with_one_session() {
    try (SandboxRegistry second = registry().build()) {
      AtomicInteger starts = new AtomicInteger();
      CompletableFuture<Boolean> both = new CompletableFuture<>();
      service().beforeRequest =
          request -> {
            if (request.contains("/sessions/start")) {
              if (starts.incrementAndGet() == 2) {
                both.complete(true);
              }
              both.orTimeout(30, SECONDS).join();
            }
          };
      String append = "globals().setdefault('seen', []).append(1)";

      Stream.of(sandbox, second.get(conversation))
          .map(each -> inBackground(() -> each.run(append).orThrow()))
          .toList()
          .forEach(CompletableFuture::join);

      assertThat(starts).hasValue(2);
      assertThat(service().ready()).hasSize(1);
      assertThat(sandbox.run("seen").value()).contains("[1, 1]");
    }
  }

  @Test
  void should_not_use_a_session_whose_starter_gave_up_before_the_set_up() {
    SandboxSpec spec = SandboxSpec.builder().setupCode("total = 42").build();
    try (SandboxRegistry second = registry().spec(spec).build()) {
      Sandbox there = second.get(conversation);
      there.run("1").orThrow();
      String digest = second.list().get(0).digest().orElseThrow();
      second.evict(conversation);
      await().until(() -> service().ready().isEmpty());
      Environment abandoned =
          runtime()
              .acquire(
                  EnvironmentRequest.builder(spec)
                      .application("sales-chat")
                      .digest(digest)
                      .shareable(true)
                      .build());
      AtomicInteger calls = new AtomicInteger();
      service().beforeRequest = request -> calls.incrementAndGet();

      CompletableFuture<Execution> waiting = inBackground(() -> there.run("total"));
      await().until(() -> calls.get() > 4 || waiting.isDone());
      abandoned.detach();

      assertThat(waiting.join().value()).contains("42");
      assertThat(service().ready()).hasSize(1);
      second.delete(conversation);
    }
  }

  @Test
  void should_queue_a_cell_behind_another_instances() {
    try (SandboxRegistry second = registry().build()) {
      sandbox.run("import os, time; order = []");
      Sandbox there = second.get(conversation);
      there.run("1");
      CompletableFuture<Execution> first =
          begin(
              sandbox,
              Cell.python(
                  "print('waiting')\nwhile not os.path.exists('go'): time.sleep(0.01)\norder += [1]"));

      Execution impatient =
          there.run(Cell.python("order += [0]").withTimeout(Duration.ofMillis(100)));
      CompletableFuture<Boolean> sent = new CompletableFuture<>();
      service().beforeRequest =
          request -> {
            if (framesIn(request).contains(":777000")) {
              sent.complete(true);
            }
          };
      CompletableFuture<Execution> withdrawn =
          inBackground(
              () -> there.run(Cell.python("order += [0]").withTimeout(Duration.ofSeconds(777))));
      sent.join();
      there.interrupt();
      assertThat(withdrawn.join().status()).isEqualTo(Execution.Status.INTERRUPTED);
      CompletableFuture<Execution> patient = inBackground(() -> there.run("order + [2]"));
      there.files().write("go", "");

      assertThat(impatient.text()).contains("Another instance's cell", "was not run");
      assertThat(first.join().succeeded()).isTrue();
      assertThat(patient.join().value()).contains("[1, 2]");
    }
  }

  @Test
  void should_interrupt_another_instances_cell() {
    try (SandboxRegistry second = registry().build()) {
      Sandbox there = second.get(conversation);
      there.run("import time");
      CompletableFuture<Execution> running =
          begin(sandbox, Cell.python("print('asleep'); time.sleep(600)"));

      assertThat(there.interrupt()).isTrue();

      assertThat(running.join().status()).isEqualTo(Execution.Status.INTERRUPTED);
    }
  }

  @Test
  void should_know_the_set_up_files_of_a_session_that_another_instance_started(
      @TempDir Path folder) {
    Function<String, SandboxRegistry> deploy =
        version ->
            registry()
                .store(SandboxStore.inFolder(folder))
                .checkpointDelay(Duration.ofHours(1))
                .spec(SandboxSpec.builder().setupFile("supplied", version.getBytes(UTF_8)).build())
                .build();
    try (SandboxRegistry first = deploy.apply("1");
        SandboxRegistry second = deploy.apply("2")) {
      first.get(conversation).run("1").orThrow();
      second.get(conversation).run("open('own', 'w').write(open('supplied').read())").orThrow();

      second.evict(conversation);

      assertThat(
              second.get(conversation).run("open('own').read(), open('supplied').read()").value())
          .contains("('1', '2')");
      second.delete(conversation);
    }
  }

  @Test
  void should_restore_variables_and_files_in_a_new_session(@TempDir Path folder) {
    try (SandboxRegistry stored = registry().store(SandboxStore.inFolder(folder)).build()) {
      stored.get(conversation).run("import os; noise = os.urandom(6_000_000)").orThrow();
      stored.get(conversation).run("open('copy', 'wb').write(noise)").orThrow();
      ServedSession first = onlySession();

      stored.evict(conversation);

      assertThat(stored.get(conversation).run("open('copy', 'rb').read() == noise").value())
          .contains("True");
      assertThat(onlySession()).isNotSameAs(first);
      stored.delete(conversation);
    }
  }

  /** What a request to the service carries inline for the supervisor, as text. */
  private static String framesIn(String request) {
    Matcher inline = Pattern.compile(", '([\\w+/=]+)'\\)").matcher(request);
    return inline.find() ? new String(Base64.getDecoder().decode(inline.group(1)), ISO_8859_1) : "";
  }

  @Test
  void should_make_one_call_for_a_small_file_and_two_for_each_4_mb() {
    sandbox.run("1");
    AtomicInteger calls = new AtomicInteger();
    service().beforeRequest = request -> calls.incrementAndGet();

    sandbox.files().write("small", "x");
    assertThat(calls.getAndSet(0)).isEqualTo(1);
    sandbox.files().write("large", new byte[10 << 20]);
    assertThat(calls.getAndSet(0)).isEqualTo(6);
    assertThat(sandbox.files().read("large")).hasSize(10 << 20);
    assertThat(calls.getAndSet(0)).isEqualTo(6);
  }

  @Test
  void should_leave_the_live_session_of_an_older_version_alone_and_replace_an_ended_one()
      throws IOException {
    try (SandboxRegistry gone = registry().build()) {
      gone.get(conversation).run("1");
    }
    ServedSession older = service().add(onlySession().name, 900);
    service().ready().get(0).terminate();
    runIn(older, "import os; os.makedirs('.lc4j/socket'); os.mkdir('sandbox')");

    assertThat(failure(Reason.UNSUPPORTED, () -> sandbox.run("1"))).contains("older version");
    assertThat(onlySession()).isSameAs(older);

    runIn(older, "import os; os.rmdir('sandbox')");
    sandbox.run("1").orThrow();
    assertThat(onlySession()).isNotSameAs(older);
  }

  private static void runIn(ServedSession session, String code) throws IOException {
    session.invoke("executeCode", Json.object().put("language", "python").put("code", code));
  }

  @Test
  void should_sweep_only_a_session_whose_sandbox_idled_out() {
    try (SandboxRegistry gone = registry().build()) {
      gone.get(conversation).run("kept = 1");
    }
    ServedSession kept = onlySession();
    try (SandboxRegistry gone =
        registry().spec(SandboxSpec.builder().idleTimeout(Duration.ofSeconds(1)).build()).build()) {
      gone.get(newConversation()).run("1");
    }
    assertThat(service().ready()).hasSize(2);

    await().until(() -> sandboxes.sweep() == 1);

    assertThat(service().ready()).containsExactly(kept);
  }

  @Test
  void should_replace_a_session_that_is_found_dead() {
    try (SandboxRegistry gone = registry().build()) {
      gone.get(conversation).run("import os; supervisor = os.getppid()");
      long pid = gone.get(conversation).getVariable("supervisor", Long.class);
      ProcessHandle.of(pid).orElseThrow().destroyForcibly();
    }
    ServedSession dead = onlySession();

    assertThat(sandbox.run("'supervisor' in globals()").value()).contains("False");
    assertThat(onlySession()).isNotSameAs(dead);
  }

  @Test
  void should_return_a_chart() {
    Execution execution =
        sandbox.run("import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.title('Revenue');");

    assertThat(execution.images().get(0).bytes()).startsWith(0x89, 'P', 'N', 'G');
    assertThat(execution.text()).contains("[chart 1: line", "Revenue");
  }

  @Test
  void should_say_what_it_cannot_enforce_and_leave_no_session() {
    Capabilities capabilities = runtime().prepare(SandboxSpec.defaults());
    runtime().release();

    assertThat(capabilities.unenforced()).containsExactlyInAnyOrder(SandboxSpec.Limit.values());
    assertThat(capabilities.packages()).contains("pandas");
    assertThat(refusal(SandboxSpec.builder().memoryBytes(1L << 30))).contains("MEMORY");
    assertThat(refusal(SandboxSpec.builder().lifetime(Duration.ofHours(9)))).contains("8 hours");
    assertThat(failure(Reason.UNSUPPORTED, () -> SandboxRegistry.on(runtime())))
        .contains("application name");
    EnvironmentRequest pooled = EnvironmentRequest.probe(SandboxSpec.defaults());
    assertThat(failure(Reason.UNSUPPORTED, () -> runtime().acquire(pooled))).contains("warm pool");
    assertThat(service().ready()).isEmpty();
  }

  private String refusal(SandboxSpec.Builder spec) {
    return failure(Reason.UNSUPPORTED, () -> registry().spec(spec.build()).build());
  }

  @Test
  void should_fail_at_start_up_without_a_permission() {
    service()
        .fail(Fault.Kind.REFUSE, "AccessDeniedException", 1, request -> request.contains("/list"));

    assertThat(failure(Reason.UNAVAILABLE, () -> registry().build()))
        .contains("allow them bedrock-agentcore:ListCodeInterpreterSessions");
  }

  @Test
  void should_fail_at_start_up_for_an_unknown_code_interpreter() {
    AgentCoreRuntime own = service().runtime().codeInterpreterId("own").networkOpen(true).build();

    assertThat(failure(Reason.UNAVAILABLE, () -> registry().runtime(own).build()))
        .contains("no such code interpreter", "codeInterpreterId");
  }

  @Test
  void should_refuse_an_unstated_network_and_a_bad_endpoint() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> service().runtime().codeInterpreterId("own").build())
        .withMessageContaining("networkOpen");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> service().runtime().endpoint(URI.create("no-scheme")))
        .withMessageContaining("http or https");
  }
}
