package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CapacityTest extends Stage {
  private static SandboxSpec tenantOf(ChatMemoryId id) {
    return SandboxSpec.builder()
        .metadata(SandboxSpec.TENANT, id.value().toString().substring(0, 1))
        .build();
  }

  @Test
  void should_make_room_with_a_run_first_and_then_the_longest_idle() {
    SandboxRegistry registry = open(builder -> builder.maxSandboxes(3));
    for (String name : List.of("old", "newer", "default")) {
      CodeInterpreter.of(registry).runPython("get", contextOf(name));
      advance(Duration.ofSeconds(10));
    }
    advance(Duration.ofMinutes(2));

    registry.get(id("x")).run("get");
    registry.get(id("y")).run("get");

    assertThat(ends).containsExactly("- CAPACITY", "old CAPACITY");
  }

  @Test
  void should_spare_busy_recent_and_owned_sandboxes_and_give_the_counts() {
    SandboxRegistry registry =
        open(builder -> builder.maxSandboxes(3).capacityTimeout(Duration.ofMillis(50)));
    registry.open().run("get");
    var unused = block(registry.get(id("busy")));
    advance(Duration.ofMinutes(10));
    registry.get(id("recent")).run("get");

    assertThat(failure(Reason.NO_CAPACITY, () -> registry.get(id("x")).run("get")))
        .contains("after 50 ms", "3 of 3 live, 1 busy");
    assertThat(ends).isEmpty();
  }

  @Test
  void should_wait_for_a_seat() {
    SandboxRegistry registry =
        open(builder -> builder.maxSandboxes(1).evictionProtection(Duration.ZERO));
    var unused = block(registry.get(id("a")));
    CompletableFuture<Execution> waiting = inBackground(() -> registry.get(id("b")).run("get"));

    unblock.release();

    assertThat(waiting.join().succeeded()).isTrue();
    assertThat(ends).containsExactly("a CAPACITY");
  }

  @Test
  void should_bound_the_calls_that_wait() {
    SandboxRegistry registry = open(builder -> builder.maxSandboxes(1).maxWaiting(0));
    registry.get(id("a")).run("get");

    assertThat(failure(Reason.NO_CAPACITY, () -> registry.get(id("b")).run("get")))
        .contains("too many calls wait");
  }

  @Test
  void should_let_a_tenant_at_its_cap_replace_only_its_own() {
    SandboxRegistry registry =
        open(
            builder ->
                builder
                    .maxSandboxesPerTenant(1)
                    .capacityTimeout(Duration.ZERO)
                    .specPerConversation(CapacityTest::tenantOf));
    registry.get(id("b1")).run("get");
    advance(Duration.ofMinutes(5));
    registry.get(id("a1")).run("get");

    assertThat(failure(Reason.NO_CAPACITY, () -> registry.get(id("a2")).run("get")))
        .contains("maxSandboxesPerTenant");
    advance(Duration.ofMinutes(5));
    registry.get(id("a2")).run("get");

    assertThat(ends).containsExactly("a1 CAPACITY");
  }

  private static List<String> pooled(SandboxRegistry registry) {
    return registry.list().stream()
        .filter(info -> info.state() == SandboxInfo.State.POOLED)
        .map(SandboxInfo::id)
        .toList();
  }

  @Test
  void should_hand_a_pooled_sandbox_to_one_owner_with_an_equal_spec() {
    SandboxRegistry registry =
        open(builder -> builder.warmPool(1, "pandas").specPerConversation(CapacityTest::tenantOf));
    String first = await().until(() -> pooled(registry), ids -> ids.size() == 1).get(0);
    assertThat(runtime.cells().get(0).code()).contains("pandas");

    registry.open(SandboxSpec.builder().timeout(Duration.ofSeconds(1)).build()).run("get");
    assertThat(pooled(registry)).containsExactly(first);
    registry.get(id("a")).run("set 1");
    assertThat(registry.list(SandboxSpec.TENANT, "a"))
        .extracting(SandboxInfo::id)
        .containsExactly(first);
    registry.evict(id("a"));

    assertThat(await().until(() -> pooled(registry), ids -> ids.size() == 1)).doesNotContain(first);
  }

  @Test
  void should_hand_a_pooled_sandbox_to_a_run() {
    SandboxRegistry registry = open(builder -> builder.warmPool(1));
    String first = await().until(() -> pooled(registry), ids -> ids.size() == 1).get(0);

    CodeInterpreter.of(registry).runPython("get", contextOf("default"));

    assertThat(pooled(registry)).doesNotContain(first);
  }

  @Test
  void should_replace_pooled_sandboxes_that_die_or_age() {
    SandboxRegistry registry = open(builder -> builder.warmPool(1));
    for (Runnable blow : List.<Runnable>of(runtime::loseAll, () -> advance(Duration.ofHours(5)))) {
      List<String> before = await().until(() -> pooled(registry), ids -> ids.size() == 1);

      blow.run();

      await().until(() -> pooled(registry), ids -> ids.size() == 1 && !ids.equals(before));
    }
  }

  @Test
  void should_back_off_while_the_engine_is_down() {
    ObservedRuntime engine = new ObservedRuntime(runtime);
    List<Long> attempts = new CopyOnWriteArrayList<>();
    engine.beforeStart =
        request -> {
          attempts.add(System.nanoTime());
          if (attempts.size() < 3) {
            throw new SandboxException(Reason.UNAVAILABLE, "down");
          }
        };
    SandboxRegistry registry = open(builder -> builder.runtime(engine).warmPool(1));

    await().until(() -> pooled(registry).size() == 1);

    assertThat(Duration.ofNanos(attempts.get(1) - attempts.get(0)))
        .isGreaterThanOrEqualTo(Duration.ofMillis(500));
    assertThat(Duration.ofNanos(attempts.get(2) - attempts.get(1)))
        .isGreaterThanOrEqualTo(Duration.ofSeconds(1));
  }

  /**
   * A cell names its conversation and itself. Each sandbox remembers the first name that it saw.
   */
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void should_lose_repeat_and_misplace_no_cell_under_races(long seed) {
    AtomicInteger most = new AtomicInteger();
    FakeRuntime fake = FakeRuntime.create();
    fake.when(
        ":",
        cell -> {
          most.accumulateAndGet(fake.liveSandboxes(), Math::max);
          String owner =
              cell.variables()
                  .computeIfAbsent(
                      "owner", key -> cell.code().substring(0, cell.code().indexOf(':')));
          cell.print(owner + " " + cell.variables().merge("cells", "|", String::concat).length());
        });
    AtomicInteger live = new AtomicInteger();
    SandboxListener balance =
        new SandboxListener() {
          @Override
          public void onStart(SandboxInfo sandbox, Duration wait) {
            live.incrementAndGet();
          }

          @Override
          public void onEnd(SandboxInfo sandbox, EndCause cause) {
            live.decrementAndGet();
          }
        };
    SandboxRegistry registry =
        open(
            builder ->
                builder
                    .runtime(fake)
                    .listener(balance)
                    .maxSandboxes(4)
                    .warmPool(2)
                    .evictionProtection(Duration.ZERO));
    Queue<Execution> executions = new ConcurrentLinkedQueue<>();

    IntStream.range(0, 8)
        .mapToObj(
            thread ->
                inBackground(
                    () -> {
                      Random random = new Random(seed * 100 + thread);
                      for (int step = 0; step < 250; step++) {
                        String name = "c" + random.nextInt(10);
                        switch (random.nextInt(12)) {
                          case 0 -> advance(Duration.ofMinutes(random.nextInt(200)));
                          case 1 -> registry.evict(id(name));
                          default ->
                              executions.add(
                                  registry.get(id(name)).run(name + ":" + thread + "." + step));
                        }
                      }
                      return true;
                    }))
        .toList()
        .forEach(CompletableFuture::join);
    registry.close();

    assertThat(
            fake.cells().stream()
                .map(Cell::code)
                .filter(code -> code.contains(":"))
                .sorted()
                .toList())
        .isEqualTo(executions.stream().map(Execution::code).sorted().toList());
    assertThat(executions)
        .allSatisfy(
            execution ->
                assertThat(execution.stdout())
                    .startsWith(execution.conversation().orElseThrow().value() + " "));
    // A cell that found an empty sandbox was told so, unless it was its conversation's first.
    assertThat(
            executions.stream()
                .filter(execution -> execution.stdout().endsWith(" 1\n") && !execution.stateLost()))
        .hasSize(10);
    assertThat(executions)
        .noneMatch(execution -> execution.stateLost() && !execution.stdout().endsWith(" 1\n"));
    assertThat(ends)
        .anyMatch(end -> end.endsWith("CAPACITY"))
        .anyMatch(end -> end.endsWith("IDLE"))
        .anyMatch(end -> end.endsWith("EVICTED"));
    assertThat(List.of(live.get(), fake.liveSandboxes())).containsOnly(0);
    assertThat(most.get()).isLessThanOrEqualTo(4 + 2);
  }
}
