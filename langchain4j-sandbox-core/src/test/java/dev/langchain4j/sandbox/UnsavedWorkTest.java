package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.stored.FaultyStore.Fault;
import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What was acknowledged is saved in time, or its loss is announced. */
class UnsavedWorkTest extends SharedStoreStage {
  private InputStream heldContent() {
    return new FilterInputStream(new ByteArrayInputStream("a,b".getBytes(UTF_8))) {
      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        blocked.release();
        unblock.acquireUninterruptibly();
        return super.read(bytes, offset, length);
      }
    };
  }

  private CompletableFuture<Void> beginUpload(Sandbox sandbox) {
    CompletableFuture<Void> upload =
        inBackground(
            () -> {
              sandbox.files().write("orders.csv", heldContent());
              return null;
            });
    await().until(blocked::tryAcquire);
    return upload;
  }

  @Test
  void should_save_an_upload_that_ends_while_the_registry_closes() {
    SandboxRegistry registry = first();
    CompletableFuture<Void> upload = beginUpload(registry.get(id("a")));
    CompletableFuture<Void> closing = CompletableFuture.runAsync(registry::close);
    await().until(() -> registry.list().isEmpty());

    unblock.release(100);

    upload.join();
    closing.join();
    assertThat(another().get(id("a")).files().read("orders.csv")).asString(UTF_8).isEqualTo("a,b");
  }

  @Test
  void should_fail_an_upload_that_ends_after_the_last_save_began() {
    SandboxRegistry registry = first();
    registry.get(id("a")).run("set 1");
    CompletableFuture<Void> upload = beginUpload(registry.get(id("a")));
    registry.close();

    unblock.release(100);

    failure(Reason.CLOSED, upload::join);
    assertThat(another().get(id("a")).run("get").stdout()).isEqualTo("1\n");
  }

  @Test
  void should_fail_an_upload_whose_sandbox_was_closed_during_its_restore() {
    SandboxRegistry registry = first();
    store.hook =
        (method, arguments) -> {
          if (method.equals("create") && arguments.get(1).toString().startsWith("lock-")) {
            blocked.release();
            unblock.acquire();
          }
        };
    CompletableFuture<Void> upload =
        CompletableFuture.runAsync(() -> registry.get(id("a")).files().write("f", "1"));
    await().until(blocked::tryAcquire);
    CompletableFuture<Void> closing = CompletableFuture.runAsync(registry::close);
    awaitEnds("a CLOSED");

    unblock.release();

    failure(Reason.CLOSED, upload::join);
    closing.join();
  }

  @Test
  void should_name_lost_uploads_deletions_and_variables_until_a_cell_has_reported_them() {
    SandboxRegistry registry = first();
    Sandbox sandbox = registry.get(id("a"));
    sandbox.files().write("old.csv", "1");
    advance(Duration.ofSeconds(1));
    registry.evict(id("a"));
    sandbox.files().write("new.csv", "2");
    sandbox.files().delete("old.csv");
    sandbox.setVariable("rate", 3);
    runtime.loseAll();
    awaitEnds("a EVICTED", "a LOST");
    advance(Duration.ofSeconds(1));
    sandbox.files().write("later.csv", "4");
    registry.close();

    Sandbox next = another().get(id("a"));
    Execution told = next.run("get");

    assertThat(told.stateLost()).isTrue();
    assertThat(told.text())
        .contains(
            "(3), so ask for them again: the upload of new.csv, the deletion of old.csv, the setting of the variable rate.");
    assertThat(next.run("get").text()).isEqualTo("nothing");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void should_announce_a_failed_last_save_of_a_first_checkpoint(boolean journal) {
    SandboxRegistry registry = first(builder -> builder.journal(journal));
    registry.get(id("a")).run("set 1");
    store.fault = Fault.AWAY;
    registry.close();

    assertThat(another(builder -> builder.journal(journal)).get(id("a")).run("get").text())
        .startsWith("nothing\n")
        .contains("Work was lost.", journal ? "\"set 1\"" : "may be missing");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void should_announce_a_loss_or_warn_when_the_store_goes_away_as_a_cell_begins(int readsLeft) {
    SandboxRegistry crashing = first();
    crashing.get(id("a")).run("set 1");
    store.fault = Fault.AWAY;
    crashing.close();
    store.fault = Fault.NONE;
    Sandbox sandbox = first().get(id("a"));
    sandbox.files().write("other", "");
    AtomicInteger reads = new AtomicInteger();
    store.hook =
        (method, arguments) -> {
          if (method.equals("read")
              && arguments.get(1).toString().startsWith("notice-")
              && reads.incrementAndGet() > readsLeft) {
            throw new IOException("Connection refused");
          }
        };

    String during = sandbox.run("get").text();
    store.hook = (method, arguments) -> {};
    String after = sandbox.run("get").text();

    assertThat(reads).hasValueGreaterThan(readsLeft);
    assertThat(during).contains(readsLeft == 0 ? "cannot be saved for now" : "Work was lost.");
    assertThat(during + after).containsOnlyOnce("Work was lost.");
  }

  @Test
  void should_announce_work_that_a_full_disk_could_record_nothing_of() {
    SandboxRegistry registry = first();
    registry.get(id("a")).run("set 1");
    registry.evict(id("a"));
    store.fault = Fault.FULL;
    assertThat(registry.get(id("a")).run("set 2").text()).contains("the store's disk is full");
    registry.close();

    assertThat(another().get(id("a")).run("get").text())
        .startsWith("1\n")
        .contains("Work was lost.");
  }

  @Test
  void should_say_that_part_of_a_cell_that_was_cut_off_may_be_saved() {
    SandboxRegistry registry = first();
    var unused = block(registry.get(id("a")));

    registry.close();

    assertThat(another().get(id("a")).run("get").text())
        .contains(
            "The cell \"block\" was cut off, and part of what it did may be in the checkpoint")
        .doesNotContain("is not in it");
  }

  @Test
  void should_save_however_often_the_conversation_is_read() {
    Sandbox sandbox = first().get(id("a"));
    sandbox.run("set 1");

    await()
        .until(
            () -> {
              sandbox.files().list();
              sandbox.variables();
              advance(Duration.ofMillis(500));
              sandbox.files().list();
              return checkpointsOfA() > 0;
            });
  }

  @Test
  void should_save_work_that_is_a_minute_old_though_cells_never_pause() throws IOException {
    Sandbox sandbox = first().get(id("a"));
    sandbox.run("set 0");

    for (int second = 4; second <= 60; second += 4) {
      assertThat(checkpointsOfA()).isZero();
      advance(Duration.ofSeconds(4));
      sandbox.run("set " + second);
    }

    assertThat(checkpointsOfA()).isPositive();
  }

  @Test
  void should_refuse_an_upload_but_run_a_cell_with_a_warning_while_the_store_is_away() {
    SandboxRegistry registry = first();
    Sandbox sandbox = registry.get(id("a"));
    sandbox.run("set 1");
    sandbox.files().write("f", "1");
    registry.fork(id("a"), id("b"));
    store.fault = Fault.AWAY;

    assertThat(failure(Reason.IO, () -> sandbox.files().write("f", "2")))
        .contains("so it was not made");
    Execution warned = sandbox.run("set 2");
    store.fault = Fault.NONE;

    assertThat(warned.text()).contains("cannot be saved for now: the store cannot be reached");
    assertThat(warned.stateLost()).isFalse();
    assertThat(sandbox.run("get").text()).isEqualTo("2");
    assertThat(sandbox.files().read("f")).asString(UTF_8).isEqualTo("1");
  }

  @Test
  void should_save_a_new_conversation_that_started_while_the_store_was_away() {
    SandboxRegistry registry = first();
    store.fault = Fault.AWAY;
    registry.get(id("a")).run("set 1");
    store.fault = Fault.NONE;

    assertThat(registry.get(id("a")).run("get").text()).isEqualTo("1");
    registry.close();

    assertThat(another().get(id("a")).run("get").stdout()).isEqualTo("1\n");
  }

  @Test
  void should_add_what_was_done_while_the_store_was_away_to_the_saved_state() {
    SandboxRegistry registry = first();
    Sandbox sandbox = registry.get(id("a"));
    sandbox.files().write("f", "saved");
    sandbox.setVariable("y", 7);
    registry.evict(id("a"));
    store.fault = Fault.AWAY;
    assertThat(sandbox.run("set 1").text()).contains("could not be restored");
    store.fault = Fault.NONE;

    assertThat(sandbox.run("get").text()).startsWith("1\n").doesNotContain("Work was lost");
    assertThat(sandbox.files().read("f")).asString(UTF_8).isEqualTo("saved");
    assertThat(sandbox.getVariable("y", Integer.class)).isEqualTo(7);
  }

  @Test
  void should_keep_one_slow_query_from_other_conversations() {
    SandboxRegistry registry = first();
    registry.get(id("a")).run("set 1");
    registry.evict(id("a"));
    store.hook =
        (method, arguments) -> {
          if (method.equals("deleteUnwrittenSince")) {
            unblock.acquire();
          }
        };

    registry.sweep();

    assertThat(registry.get(id("a")).run("get").stdout()).isEqualTo("1\n");
    unblock.release();
  }

  @Test
  void should_evict_one_conversation_for_one_newcomer_however_slow_its_save() {
    SandboxRegistry registry =
        first(builder -> builder.maxSandboxes(3).evictionProtection(Duration.ZERO));
    for (String name : List.of("a", "b", "c")) {
      registry.get(id(name)).run("set 1");
      advance(Duration.ofMillis(1));
    }
    store.hook =
        (method, arguments) -> {
          if (method.equals("create") && arguments.get(1).equals("head-1")) {
            blocked.release();
            unblock.acquire();
          }
        };

    CompletableFuture<Execution> newcomer = inBackground(() -> registry.get(id("d")).run("get"));
    await().until(blocked::tryAcquire);
    await().during(Duration.ofSeconds(1)).until(() -> registry.list().size() == 2);
    unblock.release(100);

    assertThat(newcomer.join().succeeded()).isTrue();
    assertThat(ends).containsExactly("a CAPACITY");
  }
}
