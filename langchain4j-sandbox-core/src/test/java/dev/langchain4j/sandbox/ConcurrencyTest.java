package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls that meet: none waits for itself, blocks another for good, or is lost. */
class ConcurrencyTest extends Stage {
  /** Below the 15 s after which a wait for a sandbox's end gives up. */
  private static final Duration WITHOUT_GIVING_UP = Duration.ofSeconds(10);

  private final ObservedRuntime held = new ObservedRuntime(runtime);

  /** Each start waits for a permit of {@link #unblock}. */
  private SandboxRegistry withHeldStarts() {
    held.beforeStart =
        request -> {
          blocked.release();
          unblock.acquireUninterruptibly();
        };
    return open(builder -> builder.runtime(held));
  }

  private static Thread parked(Runnable call) {
    Thread thread = new Thread(call);
    thread.start();
    await()
        .until(
            () ->
                thread.getState() == Thread.State.TIMED_WAITING
                    || thread.getState() == Thread.State.WAITING);
    return thread;
  }

  /** Shows each call of an environment to the test first. */
  private SandboxRuntime intercepted(BiConsumer<String, Object[]> before) {
    return new ObservedRuntime(runtime) {
      @Override
      public Environment acquire(EnvironmentRequest request) {
        Environment real = super.acquire(request);
        return (Environment)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Environment.class},
                (proxy, method, arguments) -> {
                  before.accept(method.getName(), arguments);
                  return method.invoke(real, arguments);
                });
      }
    };
  }

  @Test
  void should_close_while_an_interrupt_ends_the_environment() {
    SandboxRuntime endedByInterrupts =
        intercepted(
            (method, arguments) -> {
              if (method.equals("interrupt")) {
                blocked.release();
                await().until(() -> !ends.isEmpty());
                runtime.loseAll();
              }
            });
    SandboxRegistry registry = open(builder -> builder.runtime(endedByInterrupts));
    Sandbox sandbox = registry.open();
    CompletableFuture<Execution> cell = block(sandbox);
    CompletableFuture<Boolean> interrupt = inBackground(sandbox::interrupt);
    await().until(blocked::tryAcquire);

    assertThat(CompletableFuture.runAsync(sandbox::close)).succeedsWithin(WITHOUT_GIVING_UP);

    assertThat(interrupt.join()).isTrue();
    failure(Reason.CLOSED, cell::join);
    assertThat(registry.list()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "delete,evict",
    "delete,reset",
    "delete,delete",
    "delete,expire",
    "close,evict",
    "run,reset"
  })
  void should_let_an_end_listener_call_the_registry(String inListener, String outside) {
    AtomicReference<SandboxRegistry> registry = new AtomicReference<>();
    Consumer<String> call =
        name -> {
          switch (name) {
            case "delete" -> registry.get().delete(id("a"));
            case "evict" -> registry.get().evict(id("a"));
            case "reset" -> registry.get().get(id("a")).reset();
            case "close" -> registry.get().close();
            case "expire" -> runUnlessDeleted(registry.get().get(id("a")));
            default -> registry.get().get(id("a")).run("get");
          }
        };
    AtomicBoolean once = new AtomicBoolean();
    CompletableFuture<String> returned = new CompletableFuture<>();
    SandboxListener listener =
        new SandboxListener() {
          @Override
          public void onEnd(SandboxInfo sandbox, EndCause cause) {
            if (!once.getAndSet(true)) {
              call.accept(inListener);
              returned.complete(inListener);
            }
          }
        };
    registry.set(open(builder -> builder.listener(listener)));
    registry.get().get(id("a")).run("set 1");
    advance(outside.equals("expire") ? Duration.ofHours(1) : Duration.ZERO);

    assertThat(
            CompletableFuture.runAsync(() -> call.accept(outside)).runAfterBoth(returned, () -> {}))
        .succeedsWithin(WITHOUT_GIVING_UP);
  }

  /**
   * The cell finds its sandbox expired. If it began before the listener's deletion, it ends too.
   */
  private static void runUnlessDeleted(Sandbox sandbox) {
    try {
      assertThat(sandbox.run("get").stdout()).isEqualTo("nothing\n");
    } catch (SandboxException e) {
      assertThat(e).hasMessage("The conversation was deleted during this call");
    }
  }

  @Test
  void should_not_run_a_cell_that_was_interrupted_during_its_start() {
    Sandbox sandbox = withHeldStarts().get(id("a"));
    CompletableFuture<Execution> cell = inBackground(() -> sandbox.run("set 1"));
    await().until(blocked::tryAcquire);

    assertThat(sandbox.interrupt()).isTrue();
    unblock.release();

    assertThat(cell.join().status()).isEqualTo(Execution.Status.INTERRUPTED);
    assertThat(sandbox.interrupt()).isFalse();
    assertThat(sandbox.run("get").stdout()).isEqualTo("nothing\n");
  }

  @Test
  void should_not_break_the_set_up_of_an_interrupted_cell() {
    Sandbox sandbox =
        open(builder ->
                builder.spec(SandboxSpec.builder().setupCode("block").setupCode("set 0").build()))
            .get(id("a"));
    CompletableFuture<Execution> cell = inBackground(() -> sandbox.run("set 1"));
    await().until(blocked::tryAcquire);

    assertThat(sandbox.interrupt()).isTrue();
    unblock.release();

    assertThat(cell.join().status()).isEqualTo(Execution.Status.INTERRUPTED);
    assertThat(sandbox.run("get").stdout()).isEqualTo("0\n");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void should_go_on_with_a_start_whose_first_caller_was_interrupted(boolean inSetup) {
    SandboxRegistry registry =
        inSetup
            ? open(builder -> builder.spec(SandboxSpec.builder().setupCode("block").build()))
            : withHeldStarts();
    Sandbox sandbox = registry.get(id("a"));
    FutureTask<Execution> first = new FutureTask<>(() -> sandbox.run("set 1"));
    FutureTask<Boolean> second = new FutureTask<>(() -> sandbox.files().write("f", "kept"), true);
    Thread starter = parked(first);
    await().until(blocked::tryAcquire);
    parked(second);

    starter.interrupt();
    assertThat(first)
        .failsWithin(WITHOUT_GIVING_UP)
        .withThrowableThat()
        .withMessageContaining("interrupted");
    unblock.release(2);

    assertThat(second).succeedsWithin(WITHOUT_GIVING_UP);
    assertThat(sandbox.files().read("f")).asString().isEqualTo("kept");
    await().until(() -> runtime.liveSandboxes() == 1);
  }

  @Test
  void should_destroy_a_shareable_sandbox_that_fails_during_its_last_save(@TempDir Path folder) {
    List<String> endings = new CopyOnWriteArrayList<>();
    SandboxRuntime failing =
        intercepted(
            (method, arguments) -> {
              if (method.equals("submit")
                  && ((Task) arguments[0]).kind() == Task.Kind.SAVE_VARIABLES) {
                throw new IllegalStateException("cannot be sent");
              } else if (method.equals("detach") || method.equals("destroy")) {
                endings.add(method);
              }
            });
    SandboxRegistry registry =
        open(
            builder ->
                builder.runtime(failing).application("a").store(SandboxStore.inFolder(folder)));
    registry.get(id("a")).run("set 1");

    registry.close();

    assertThat(endings).containsExactly("destroy");
  }

  /** Before JDK 24, a virtual thread that waits in or on a monitor keeps its carrier thread. */
  @Test
  void should_wait_without_a_monitor_for_a_cell_a_turn_and_capacity() {
    SandboxRegistry registry = open(builder -> builder.maxSandboxes(1));
    List<Thread> callers = new ArrayList<>();
    for (String conversation : List.of("a", "a", "b")) {
      callers.add(parked(new FutureTask<>(() -> registry.get(id(conversation)).run("block"))));
      await().until(() -> blocked.availablePermits() == 1);
    }

    for (Thread caller : callers) {
      ThreadInfo waiting =
          await()
              .until(
                  () ->
                      ManagementFactory.getThreadMXBean()
                          .getThreadInfo(new long[] {caller.getId()}, true, false)[0],
                  info -> info.getThreadState() == Thread.State.TIMED_WAITING);
      assertThat(waiting.getLockedMonitors()).isEmpty();
      assertThat(waiting.getStackTrace()[0].getMethodName()).isEqualTo("park");
    }
  }
}
