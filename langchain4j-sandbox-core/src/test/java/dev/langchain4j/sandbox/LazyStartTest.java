package dev.langchain4j.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class LazyStartTest extends Stage {
  private static final Duration FOREVER = Duration.ofHours(1);

  private final Engine engine = new Engine();

  /** It can be away, or busy with its image. What it offers is a bare Python. */
  private final class Engine extends ObservedRuntime {
    final AtomicInteger attempts = new AtomicInteger();
    final AtomicInteger registries = new AtomicInteger();
    final CompletableFuture<Boolean> aborted = new CompletableFuture<>();
    volatile CompletableFuture<Boolean> image = CompletableFuture.completedFuture(true);
    volatile boolean away;
    volatile boolean mayBeAttachable;

    Engine() {
      super(runtime);
    }

    @Override
    public Capabilities prepare(SandboxSpec spec) {
      attempts.incrementAndGet();
      if (away) {
        throw new SandboxException(Reason.UNAVAILABLE, "No engine answered");
      }
      try {
        image.get();
      } catch (Exception e) {
        aborted.complete(true); // It succeeds all the same, as one does that was nearly done.
      }
      registries.incrementAndGet();
      return Capabilities.builder("Engine").pythonVersion("3.13").build();
    }

    @Override
    public boolean mayBeAttachable() {
      return mayBeAttachable;
    }

    @Override
    public void release() {
      registries.decrementAndGet();
    }
  }

  public static final class Clock {
    @Tool
    public int hour() {
      return 12;
    }
  }

  private SandboxRegistry lazy(UnaryOperator<SandboxRegistry.Builder> settings) {
    return open(
        builder -> settings.apply(builder.runtime(engine).lazyStart(true).readyTimeout(FOREVER)));
  }

  private SandboxRegistry building(UnaryOperator<SandboxRegistry.Builder> settings) {
    engine.image = new CompletableFuture<>();
    return lazy(settings);
  }

  private static SandboxException failureOf(Runnable call) {
    return catchThrowableOfType(SandboxException.class, call::run);
  }

  /** Returns once the call waits. */
  private static <T> FutureTask<T> waiting(Callable<T> call) {
    FutureTask<T> task = new FutureTask<>(call);
    Thread thread = new Thread(task);
    thread.start();
    await().until(() -> thread.getState() == Thread.State.TIMED_WAITING);
    return task;
  }

  @Test
  void should_fail_calls_with_the_cause_and_serve_the_first_one_after_the_engine_is_back() {
    engine.away = true;
    List<SandboxException> heard = new CopyOnWriteArrayList<>();
    SandboxListener listener =
        new SandboxListener() {
          @Override
          public void onStartFailure(SandboxException failure) {
            heard.add(failure);
          }
        };
    SandboxRegistry registry = lazy(builder -> builder.listener(listener).maxSandboxes(1));
    Sandbox sandbox = registry.get(id("a"));

    SandboxException failure = failureOf(() -> sandbox.run("get"));

    assertThat(failure).hasMessageContainingAll("not ready", "No engine answered");
    assertThat(failure.reason()).isEqualTo(Reason.UNAVAILABLE);
    assertThat(heard).containsExactly(failure);
    assertThat(failureOf(() -> sandbox.files().write("a.txt", "1"))).hasMessageContaining("engine");
    assertThat(failureOf(registry::list)).hasMessageContaining("No engine answered");
    assertThat(registry.sweep()).isZero();
    assertThat(CodeInterpreter.of(registry).call(id("a"), "run_python", "{\"code\": \"1\"}").text())
        .contains("The code was not run", "unavailable")
        .doesNotContain("engine");

    engine.away = false;

    assertThat(sandbox.run("get").text()).isEqualTo("nothing");
    registry.close();
    assertThat(engine.registries).hasValue(0);
  }

  @Test
  void should_recover_and_fill_the_warm_pool_with_no_call() {
    engine.away = true;
    SandboxRegistry registry = lazy(builder -> builder.warmPool(1));
    await().until(() -> engine.attempts.get() > 1);
    assertThat(engine.starts).hasValue(0);

    engine.away = false;

    registry.awaitReady(FOREVER);
    await().until(() -> registry.list().size() == 1);
    assertThat(registry.list().get(0).state()).isEqualTo(SandboxInfo.State.POOLED);
  }

  @Test
  void should_end_the_wait_for_an_image_at_the_ready_timeout() {
    SandboxRegistry registry = building(builder -> builder.readyTimeout(Duration.ofMillis(50)));

    assertThat(failureOf(() -> registry.open().run("get"))).hasMessageContaining("being prepared");
    assertThat(failureOf(() -> registry.awaitReady(Duration.ZERO)).reason())
        .isEqualTo(Reason.UNAVAILABLE);
    assertThat(engine.attempts).hasValue(1);
  }

  @Test
  void should_run_the_calls_that_waited_and_refuse_those_beyond_the_bound() throws Exception {
    SandboxRegistry registry = building(builder -> builder.maxWaiting(1));
    FutureTask<Execution> first = waiting(() -> registry.get(id("a")).run("get"));

    assertThat(failureOf(() -> registry.get(id("b")).run("get"))).hasMessageContaining("not ready");
    engine.image.complete(true);

    assertThat(first.get().text()).isEqualTo("nothing");
  }

  @Test
  void should_cancel_a_waiting_call_whose_conversation_is_deleted() throws Exception {
    SandboxRegistry registry = building(builder -> builder);
    FutureTask<SandboxException> call =
        waiting(() -> failureOf(() -> registry.get(id("a")).run("set 1")));

    registry.delete(id("a"));
    engine.image.complete(true);

    assertThat(call.get().reason()).isEqualTo(Reason.CANCELLED);
    assertThat(runtime.cells()).isEmpty();
  }

  @Test
  void should_abort_the_attempt_and_fail_waiting_calls_on_closing() throws Exception {
    SandboxRegistry registry = building(builder -> builder.warmPool(1));
    FutureTask<SandboxException> call =
        waiting(() -> failureOf(() -> registry.get(id("a")).run("get")));

    registry.close();

    assertThat(call.get().reason()).isEqualTo(Reason.CLOSED);
    assertThat(engine.aborted).isDone();
    assertThat(engine.registries).hasValue(0);
    assertThat(engine.starts).hasValue(0);
  }

  @Test
  void should_promise_nothing_about_the_image_until_it_is_known() throws Exception {
    CodeInterpreter interpreter = CodeInterpreter.of(building(builder -> builder));
    List<ToolSpecification> early = interpreter.toolSpecifications();
    FutureTask<CodeResult> shell =
        waiting(() -> interpreter.call(id("a"), "run_shell", "{\"command\": \"ls\"}"));

    engine.image.complete(true);

    assertThat(early).extracting(ToolSpecification::name).contains("run_python", "run_shell");
    assertThat(early.get(0).description())
        .contains("It runs Python like", "a call.")
        .doesNotContain("network", "memory", "standard library");
    assertThat(shell.get().text()).contains("shell");
    assertThat(shell.get().failure()).isEmpty();
    assertThat(interpreter.toolSpecifications())
        .extracting(ToolSpecification::name)
        .containsExactly("run_python", "reset_sandbox");
    assertThat(interpreter.toolSpecifications().get(0).description())
        .contains("Python 3.13", "There is no network");
  }

  @Test
  void should_refuse_what_the_runtime_turns_out_not_to_support() {
    SandboxSpec online = SandboxSpec.builder().network(NetworkPolicy.open()).build();
    SandboxRegistry refused = lazy(builder -> builder.spec(online));
    assertThat(failureOf(() -> refused.get(id("a")).run("get")).reason())
        .isEqualTo(Reason.UNSUPPORTED);
    refused.close();
    assertThat(engine.registries).hasValue(0);

    CodeInterpreter interpreter =
        CodeInterpreter.builder()
            .registry(building(builder -> builder))
            .javaTools(new Clock())
            .build();
    engine.image.complete(true);
    assertThat(interpreter.call(id("a"), "run_python", "{\"code\": \"1\"}").failure().orElseThrow())
        .hasMessageContaining("cannot offer javaTools");
  }

  @Test
  void should_read_delete_and_keep_stored_state_while_the_engine_is_away(@TempDir Path folder) {
    UnaryOperator<SandboxRegistry.Builder> stored =
        builder -> builder.application("lazy").store(SandboxStore.inFolder(folder));
    try (SandboxRegistry earlier = open(stored)) {
      earlier.get(id("kept")).files().write("a.txt", "1");
      earlier.get(id("deleted")).files().write("a.txt", "2");
    }
    engine.away = true;
    SandboxRegistry registry = lazy(stored);

    assertThat(failureOf(() -> registry.get(id("kept")).run("get"))).isNotNull();
    assertThat(registry.get(id("kept")).files().read("a.txt")).asString().isEqualTo("1");
    registry.delete(id("deleted"));
    engine.away = false;

    registry.get(id("kept")).run("get");
    assertThat(registry.get(id("kept")).files().read("a.txt")).asString().isEqualTo("1");
    assertThat(registry.get(id("deleted")).files().list()).isEmpty();
  }

  @Test
  void should_not_report_a_deletion_while_another_instance_may_have_the_sandbox() {
    engine.away = true;
    engine.mayBeAttachable = true;
    SandboxRegistry registry = lazy(builder -> builder.application("lazy"));

    assertThat(failureOf(() -> registry.delete(id("a"))).reason()).isEqualTo(Reason.UNAVAILABLE);
    assertThat(failureOf(() -> registry.delete("user", "ann"))).hasMessageContaining("not ready");
  }
}
