package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.store.memory.chat.InMemoryChatMemoryStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LifecycleTest extends Stage {
  @Test
  void should_start_only_on_first_use() {
    SandboxRegistry registry = open();
    Sandbox sandbox = registry.get(id("a"));

    assertThat(sandbox.files().list()).isEmpty();
    assertThat(sandbox.variables()).isEmpty();
    failure(Reason.NOT_FOUND, () -> sandbox.files().read("f"));
    assertThat(registry.find(id("a"))).isEmpty();
    assertThat(runtime.liveSandboxes()).isZero();

    sandbox.run("set 1");
    sandbox.close();
    assertThat(registry.find(id("a")).orElseThrow().run("get").text()).isEqualTo("1");
  }

  @Test
  void should_expire_an_idle_sandbox_and_say_so_once() {
    Sandbox sandbox = open().get(id("a"));
    sandbox.run("set 1");
    advance(Duration.ofMinutes(29));
    assertThat(sandbox.run("get").text()).isEqualTo("1");

    advance(Duration.ofMinutes(30));
    awaitEnds("a IDLE");

    Execution next = sandbox.run("get");
    assertThat(next.stateLost()).isTrue();
    assertThat(next.text()).contains("nothing", "idle for 30 min", "is new");
    assertThat(sandbox.run("get").stateLost()).isFalse();
  }

  @Test
  void should_not_expire_a_busy_sandbox_until_its_cell_ends() {
    Sandbox sandbox = open().get(id("a"));
    CompletableFuture<Execution> running = block(sandbox);

    advance(Duration.ofHours(9));
    assertThat(sandbox.files().list()).isEmpty();
    assertThat(ends).isEmpty();
    unblock.release();

    assertThat(running.join().succeeded()).isTrue();
    awaitEnds("a LIFETIME");
  }

  @Test
  void should_tell_the_model_of_a_loss_that_an_upload_came_after() {
    SandboxRegistry registry = open();
    registry.get(id("a")).run("set 1");
    runtime.loseAll();
    registry.get(id("a")).files().write("f", "x");

    assertThat(CodeInterpreter.of(registry).runPython("get", contextOf("a")).text())
        .contains("is new", "uploaded file: f");
  }

  @Test
  void should_never_run_an_owned_sandbox_on_empty_state() {
    try (Sandbox sandbox = open().open()) {
      sandbox.run("set 1");
      advance(Duration.ofHours(2));
      assertThat(sandbox.run("get").text()).isEqualTo("1");
      CompletableFuture<Execution> running = block(sandbox);

      runtime.loseAll();

      failure(Reason.LOST, running::join);
      failure(Reason.LOST, () -> sandbox.run("get"));
      failure(Reason.LOST, () -> sandbox.files().list());
      sandbox.reset();
      assertThat(sandbox.run("get").stdout()).isEqualTo("nothing\n");
    }
    assertThat(runtime.cells())
        .extracting(Cell::code)
        .containsExactly("set 1", "get", "block", "get");
  }

  @Test
  void should_bound_a_conversations_queue() {
    Sandbox sandbox = open(builder -> builder.maxQueuedCalls(0)).get(id("a"));
    var unused = block(sandbox);
    assertThat(failure(Reason.BUSY, () -> sandbox.run("get"))).contains("maxQueuedCalls");

    Sandbox other = open(builder -> builder.queueTimeout(Duration.ofMillis(10))).get(id("a"));
    var unusedToo = block(other);
    assertThat(failure(Reason.BUSY, () -> other.run("get"))).contains("queueTimeout");
  }

  @Test
  void should_fail_running_and_waiting_calls_on_close() {
    SandboxRegistry registry = open();
    Sandbox sandbox = registry.get(id("a"));
    CompletableFuture<Execution> running = block(sandbox);
    CompletableFuture<Execution> waiting = inBackground(() -> sandbox.run("get"));

    registry.close();

    failure(Reason.CLOSED, running::join);
    failure(Reason.CLOSED, waiting::join);
    failure(Reason.CLOSED, registry::open);
    assertThat(ends).containsExactly("a CLOSED");
  }

  @Test
  void should_give_up_on_a_slow_start_and_remove_it_when_it_comes() {
    ObservedRuntime slow = new ObservedRuntime(runtime);
    slow.beforeStart = request -> unblock.acquireUninterruptibly();
    SandboxRegistry registry =
        open(builder -> builder.runtime(slow).startTimeout(Duration.ofMillis(1)).maxSandboxes(1));

    assertThat(failure(Reason.START_FAILED, () -> registry.get(id("a")).run("get")))
        .contains("startTimeout");
    unblock.release(2);

    assertThat(registry.get(id("b")).run("get").succeeded()).isTrue();
    assertThat(runtime.liveSandboxes()).isEqualTo(1);
  }

  @Test
  void should_evict_now_or_when_the_running_cell_ends() {
    SandboxRegistry registry = open();
    registry.get(id("a")).run("set 1");
    CompletableFuture<Execution> running = block(registry.get(id("b")));

    assertThat(registry.evict(id("a"))).isTrue();
    assertThat(registry.evict(id("b"))).isTrue();
    assertThat(registry.evict(id("c"))).isFalse();

    assertThat(ends).containsExactly("a EVICTED");
    unblock.release();
    assertThat(running.join().succeeded()).isTrue();
    awaitEnds("a EVICTED", "b EVICTED");
  }

  @Test
  void should_end_a_sandbox_silently_with_its_chat_memory() {
    SandboxRegistry registry = open();
    ChatMemory memory =
        MessageWindowChatMemory.builder()
            .id("a")
            .maxMessages(5)
            .chatMemoryStore(registry.evictOnClear(new InMemoryChatMemoryStore()))
            .build();
    registry.get(id("a")).run("set 1");

    memory.clear();

    assertThat(registry.get(id("a")).run("get").text()).isEqualTo("nothing");
  }

  @Test
  void should_apply_a_conversations_spec_and_set_up_at_each_start() {
    AtomicInteger version = new AtomicInteger(1);
    SandboxRegistry registry =
        open(
            builder ->
                builder.specPerConversation(
                    id ->
                        SandboxSpec.builder()
                            .setupFile("f", new byte[version.get()])
                            .setupCode("set " + id.value() + version.get())
                            .build()));
    Sandbox sandbox = registry.get(id("a"));
    assertThat(sandbox.files().read("f")).hasSize(1);

    version.set(2);
    assertThat(sandbox.run("get").stdout()).isEqualTo("a1\n");
    sandbox.reset();

    assertThat(sandbox.run("get").stdout()).isEqualTo("a2\n");
  }

  @Test
  void should_fail_a_start_whose_set_up_fails() {
    runtime.when("broken", cell -> cell.fail("ValueError", "bad"));
    SandboxRegistry registry =
        open(builder -> builder.spec(SandboxSpec.builder().setupCode("broken").build()));

    assertThatThrownBy(() -> registry.get(id("a")).run("get"))
        .hasMessageContaining("set-up failed")
        .cause()
        .hasMessageContaining("ValueError: bad");

    awaitEnds("a LOST");
    assertThat(runtime.cells()).hasSize(1);
  }

  @Test
  void should_list_and_evict_by_metadata() {
    SandboxRegistry registry =
        open(
            builder ->
                builder.specPerConversation(
                    id ->
                        SandboxSpec.builder()
                            .metadata("team", id.value().toString().substring(0, 1))
                            .build()));
    Stream.of("a1", "a2", "b1").forEach(name -> registry.get(id(name)).run("get"));
    registry.open(SandboxSpec.builder().metadata("team", "a").build()).run("get");
    advance(Duration.ofMinutes(3));
    var unused = block(registry.get(id("b1")));

    SandboxInfo busy = registry.list("team", "b").get(0);
    assertThat(List.of(busy.state(), busy.age(), busy.conversation().orElseThrow()))
        .containsExactly(SandboxInfo.State.BUSY, Duration.ofMinutes(3), id("b1"));
    assertThat(registry.evict("team", "a")).isEqualTo(2);
    assertThat(ends).containsExactlyInAnyOrder("a1 EVICTED", "a2 EVICTED");
  }

  @Test
  void should_refuse_a_chosen_limit_that_the_runtime_cannot_enforce() {
    SandboxRuntime weak =
        new ObservedRuntime(runtime) {
          @Override
          public Capabilities prepare(SandboxSpec spec) {
            return Capabilities.builder("Weak").unenforced(Set.of(SandboxSpec.Limit.CPU)).build();
          }
        };
    SandboxSpec limited = SandboxSpec.builder().cpus(1).build();

    assertThat(
            failure(Reason.UNSUPPORTED, () -> open(builder -> builder.runtime(weak).spec(limited))))
        .contains("Weak", "CPU");
    failure(Reason.UNSUPPORTED, () -> open(builder -> builder.runtime(weak)).open(limited));
    failure(
        Reason.UNSUPPORTED,
        () -> open(builder -> builder.runtime(weak)).open().run(Cell.shell("ls")));
  }

  @Test
  void should_go_on_when_a_listener_throws_or_reenters() {
    AtomicReference<Sandbox> sandbox = new AtomicReference<>();
    List<Reason> reentry = new ArrayList<>();
    SandboxListener rude =
        (SandboxListener)
            java.lang.reflect.Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {SandboxListener.class},
                (proxy, method, arguments) -> {
                  if (method.getName().equals("onOutput") || method.getName().equals("onStart")) {
                    reentry.add(
                        catchThrowableOfType(SandboxException.class, () -> sandbox.get().run("get"))
                            .reason());
                  }
                  throw new AssertionError("rude");
                });
    sandbox.set(open(builder -> builder.listener(rude)).get(id("a")));

    assertThat(sandbox.get().run("get").text()).isEqualTo("nothing");
    sandbox.get().reset();

    assertThat(reentry).containsExactly(Reason.BUSY, Reason.BUSY);
    assertThat(ends).containsExactly("a RESET");
  }

  @Test
  void should_let_a_start_listener_upload() {
    AtomicReference<SandboxRegistry> registry = new AtomicReference<>();
    registry.set(
        open(
            builder ->
                builder.listener(
                    new SandboxListener() {
                      @Override
                      public void onStart(SandboxInfo info, Duration wait) {
                        registry
                            .get()
                            .get(info.conversation().orElseThrow())
                            .files()
                            .write("welcome", "x");
                      }
                    })));

    assertThat(inBackground(() -> registry.get().get(id("a")).run("get")))
        .succeedsWithin(Duration.ofSeconds(10));
    assertThat(registry.get().get(id("a")).files().list()).hasSize(1);
  }
}
