package dev.langchain4j.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;

/** A registry on a {@link FakeRuntime}, with a clock that tests move and a record of the ends. */
abstract class Stage {
  final AtomicReference<Instant> now = new AtomicReference<>(Instant.parse("2031-01-01T00:00:00Z"));
  final List<String> ends = new CopyOnWriteArrayList<>();
  final Semaphore blocked = new Semaphore(0);
  final Semaphore unblock = new Semaphore(0);

  /** "block" waits for {@link #unblock}, "set X" stores X, and "get" prints it. */
  final FakeRuntime runtime =
      FakeRuntime.create()
          .when(
              "block",
              cell -> {
                blocked.release();
                unblock.acquire();
              })
          .when("set ", cell -> cell.variables().put("x", cell.code().substring(4)))
          .when("get", cell -> cell.print(cell.variables().getOrDefault("x", "nothing")));

  private final List<SandboxRegistry> registries = new ArrayList<>();

  SandboxRegistry open(UnaryOperator<SandboxRegistry.Builder> settings) {
    SandboxListener listener =
        new SandboxListener() {
          @Override
          public void onEnd(SandboxInfo sandbox, EndCause cause) {
            ends.add(sandbox.conversation().map(ChatMemoryId::value).orElse("-") + " " + cause);
          }
        };
    SandboxRegistry registry =
        settings
            .apply(SandboxRegistry.builder().runtime(runtime).clock(now::get).listener(listener))
            .build();
    registries.add(registry);
    return registry;
  }

  SandboxRegistry open() {
    return open(builder -> builder);
  }

  @AfterEach
  void closeAll() {
    registries.forEach(SandboxRegistry::close);
    assertThat(runtime.liveSandboxes()).isZero();
  }

  void advance(Duration time) {
    now.updateAndGet(instant -> instant.plus(time));
  }

  static ChatMemoryId id(Object value) {
    return ChatMemoryId.of(value);
  }

  /** Returns once the cell is running. */
  CompletableFuture<Execution> block(Sandbox sandbox) {
    CompletableFuture<Execution> execution =
        ContractFixture.inBackground(() -> sandbox.run("block"));
    await().until(blocked::tryAcquire);
    return execution;
  }

  void awaitEnds(String... expected) {
    await().untilAsserted(() -> assertThat(ends).containsExactlyInAnyOrder(expected));
  }
}
