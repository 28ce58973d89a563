package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.store.RecordStore;
import dev.langchain4j.sandbox.stored.FaultyStore;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Two instances on one store, behind a load balancer that is not sticky. */
class HandoverTest extends SharedStoreStage {
  @Test
  void should_give_each_turn_the_state_that_the_last_one_left_on_any_instance() {
    Sandbox here = first().get(id("a"));
    Sandbox there = another().get(id("a"));

    here.run("set 1");
    assertThat(there.run("get").text()).startsWith("1\n").doesNotContain("Work was lost");
    there.run("set 2");
    there.files().write("report.txt", "new");

    assertThat(here.files().read("report.txt")).asString(UTF_8).isEqualTo("new");
    assertThat(ends).as("A read leaves the other sandbox alone").containsExactly("a SUPERSEDED");
    assertThat(here.run("get").text()).startsWith("2\n").doesNotContain("Work was lost");
  }

  @Test
  void should_not_answer_from_a_saved_sandbox_that_another_instance_has_passed() {
    SandboxRegistry registry = first();
    registry.get(id("a")).run("set 1");
    registry.fork(id("a"), id("copy"));

    try (SandboxRegistry other = another()) {
      other.get(id("a")).run("set 2");
    }

    assertThat(registry.get(id("a")).getVariable("x", Integer.class)).isEqualTo(2);
  }

  @Test
  void should_let_a_running_cell_end_first_and_serve_its_files_meanwhile() {
    Sandbox here = first().get(id("a"));
    Sandbox there = another().get(id("a"));
    here.run("set 1");
    here.files().write("f", "1");
    CompletableFuture<Execution> running = block(here);

    assertThat(there.files().read("f")).asString(UTF_8).isEqualTo("1");
    CompletableFuture<Execution> next = inBackground(() -> there.run("get"));
    await().during(Duration.ofSeconds(4)).until(() -> !next.isDone());
    unblock.release();

    assertThat(running.join().succeeded()).isTrue();
    assertThat(next.join().text()).startsWith("1\n").doesNotContain("Work was lost");
  }

  @Test
  void should_refuse_a_turn_rather_than_drop_the_work_of_a_busy_instance() {
    Sandbox here = first().get(id("a"));
    here.run("set 1");
    CompletableFuture<Execution> running = block(here);
    Sandbox there =
        another(builder -> builder.checkpointTimeout(Duration.ofMillis(300))).get(id("a"));

    assertThat(failure(Reason.BUSY, () -> there.run("get")))
        .contains("Another instance is still working");
    unblock.release();

    assertThat(running.join().succeeded()).isTrue();
    assertThat(here.run("get").stdout()).isEqualTo("1\n");
  }

  @Test
  void should_not_take_an_old_ping_for_the_silence_of_a_live_holder() throws IOException {
    Sandbox here = first().get(id("a"));
    here.run("set 1");
    RecordStore records = shared.checkpoints();
    String group = records.groups().get(0);
    String lock = records.names(group).get(0);
    assertThat(lock).startsWith("lock-");
    records.create(group, lock.replace("lock-", "ping-"), "{\"millis\":0}".getBytes(UTF_8));

    assertThat(another().get(id("a")).run("get").stdout()).isEqualTo("1\n");
  }

  @Test
  void should_refuse_a_change_beside_a_busy_holder_when_the_disk_has_no_room_for_a_lock() {
    Sandbox there = another().get(id("a"));
    there.run("set 1");
    store.fault = FaultyStore.Fault.FULL;

    failure(Reason.IO, () -> first().get(id("a")).setVariable("x", 2));

    assertThat(there.run("get").text()).isEqualTo("1");
  }

  @Test
  void should_not_answer_from_a_saved_sandbox_after_a_change_that_had_no_room_for_a_lock() {
    SandboxRegistry other = another();
    other.get(id("a")).run("set 1");
    other.fork(id("a"), id("copy"));
    store.fault = FaultyStore.Fault.FULL;

    first().get(id("a")).setVariable("x", 2);

    assertThat(other.get(id("a")).run("get").text()).contains("Work was lost.");
  }

  @Test
  void should_follow_a_reset_on_another_instance() {
    Sandbox here = first().get(id("a"));
    here.run("set 1");

    another().get(id("a")).reset();

    assertThat(here.run("get").text()).startsWith("nothing\n").doesNotContain("Work was lost");
  }

  @Test
  void should_fork_what_another_instance_has_not_saved_yet() {
    first().get(id("a")).run("set 1");
    SandboxRegistry other = another();

    other.fork(id("a"), id("b"));

    assertThat(other.get(id("b")).run("get").stdout()).isEqualTo("1\n");
  }
}
