package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.sandbox.contract.CapturedLog;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** Each event says which sandbox it is about, and whose that is. */
class EventsTest extends Stage {
  private static final SandboxSpec ACME = SandboxSpec.builder().metadata("tenant", "acme").build();

  private final List<String> events = new CopyOnWriteArrayList<>();
  private final List<StartInfo> failedStarts = new CopyOnWriteArrayList<>();

  private final SandboxListener listener =
      new SandboxListener() {
        @Override
        public void onStart(SandboxInfo sandbox, Duration wait) {
          heard("start", Optional.of(sandbox.id()), sandbox.metadata());
        }

        @Override
        public void onStartFailure(StartInfo start, SandboxException failure) {
          failedStarts.add(start);
          heard(failure.reason().name(), start.sandboxId(), start.metadata());
        }

        @Override
        public void onCell(CellInfo cell) {
          heard("cell", cell.sandboxId(), cell.metadata());
        }

        @Override
        public void onOutput(CellInfo cell, Output output) {
          heard("output", cell.sandboxId(), cell.metadata());
        }

        @Override
        public void onExecution(Execution execution) {
          heard("execution", execution.sandboxId(), execution.metadata());
        }

        @Override
        public void onEnd(SandboxInfo sandbox, EndCause cause) {
          heard("end", Optional.of(sandbox.id()), sandbox.metadata());
        }
      };

  private void heard(String event, Optional<String> sandboxId, Map<String, String> metadata) {
    events.add(event + " " + sandboxId.orElse("none") + " " + metadata);
  }

  @Test
  void should_name_the_sandbox_and_its_metadata_in_each_event_of_a_run() {
    SandboxRegistry registry = open(builder -> builder.listener(listener));
    CodeInterpreter.builder()
        .registry(registry)
        .metadata(call -> Map.of("tenant", "acme"))
        .build()
        .runPython("get", contextOf("default"));
    String whose = " " + registry.list().get(0).id() + " {tenant=acme}";
    registry.close();

    assertThat(events)
        .containsExactly(
            "start" + whose, "cell" + whose, "output" + whose, "execution" + whose, "end" + whose);
  }

  @Test
  void should_name_the_sandbox_whose_set_up_failed() {
    runtime.when("broken", cell -> cell.fail("NameError", ""));
    SandboxSpec spec = ACME.toBuilder().setupCode("broken").build();
    InvocationContext call = contextOf("ann");

    CodeInterpreter.of(open(builder -> builder.spec(spec).listener(listener)))
        .runPython("get", call);

    StartInfo start = failedStarts.get(0);
    String whose = " " + start.sandboxId().orElseThrow() + " {tenant=acme}";
    awaitEnds("ann LOST");
    await().until(() -> events.size() == 3);
    assertThat(events)
        .containsExactlyInAnyOrder("start" + whose, "START_FAILED" + whose, "end" + whose);
    assertThat(start.conversation()).contains(id("ann"));
    assertThat(start.invocationId()).contains(call.invocationId());
  }

  @Test
  void should_name_the_tenant_that_got_no_sandbox_and_still_call_an_older_listener() {
    List<SandboxException> failures = new CopyOnWriteArrayList<>();
    SandboxListener older =
        new SandboxListener() {
          @Override
          public void onStartFailure(SandboxException failure) {
            failures.add(failure);
          }
        };
    SandboxRegistry registry =
        open(
            builder ->
                builder
                    .spec(ACME)
                    .maxSandboxes(1)
                    .maxWaiting(0)
                    .listener(listener)
                    .listener(older));
    registry.get(id("ann")).run("get");

    assertThatThrownBy(() -> registry.get(id("bob")).run("get")).isIn(failures);
    assertThat(events).endsWith("NO_CAPACITY none {tenant=acme}");
    assertThat(failures).hasSize(1);
  }

  @Test
  void should_warn_once_of_a_failed_start_that_another_call_waited_for() {
    SandboxSpec spec =
        ACME.toBuilder()
            .setupCode("block")
            .setup(sandbox -> sandbox.files().read("missing"))
            .build();
    SandboxRegistry registry = open(builder -> builder.spec(spec));
    try (CapturedLog log = new CapturedLog()) {
      CompletableFuture<Void> upload =
          CompletableFuture.runAsync(
              () -> registry.get(id("ann")).files().write("a.txt", "a"),
              work -> new Thread(work).start());
      await().until(blocked::tryAcquire);
      Thread waiter =
          new Thread(() -> CodeInterpreter.of(registry).runPython("get", contextOf("ann")));
      waiter.start();
      await().until(() -> waiter.getState() == Thread.State.WAITING);
      unblock.release();
      await().until(() -> upload.isCompletedExceptionally() && !waiter.isAlive());

      assertThat(log.warnings())
          .singleElement()
          .asString()
          .contains("2 of 2: it ended with NOT_FOUND");
      assertThat(log.text()).contains("A tool call failed with START_FAILED");
    }
  }

  @Test
  void should_warn_of_a_sandbox_that_dies_in_the_warm_pool() {
    SandboxRegistry registry = open(builder -> builder.warmPool(1));
    await().until(() -> registry.list().size() == 1);
    String pooled = registry.list().get(0).id();
    try (CapturedLog log = new CapturedLog()) {
      runtime.loseAll();

      await().until(() -> log.text().contains("in the warm pool [sandbox=" + pooled));
    }
  }

  @Test
  void should_warn_of_no_end_that_was_meant() {
    SandboxRegistry registry = open(builder -> builder.warmPool(1));
    try (CapturedLog log = new CapturedLog()) {
      registry.get(id("ann")).run("get");
      registry.get(id("ann")).reset();
      registry.get(id("ann")).run("get");
      registry.evict(id("ann"));
      CompletableFuture<Execution> cut = block(registry.get(id("bob")));
      registry.close();
      await().until(cut::isDone);

      assertThat(ends).hasSize(3);
      assertThat(log.warnings()).isEmpty();
    }
  }
}
