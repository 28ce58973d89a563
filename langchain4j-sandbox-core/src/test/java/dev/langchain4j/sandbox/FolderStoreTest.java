package dev.langchain4j.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.approval.Approvals;
import dev.langchain4j.sandbox.contract.OtherJvm;
import dev.langchain4j.sandbox.contract.StoredSample;
import dev.langchain4j.sandbox.contract.WatchedStore;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.sandbox.store.SandboxStore;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FolderStoreTest extends StoreBehaviour {
  @TempDir Path folder;

  @Override
  SandboxStore store() {
    return SandboxStore.inFolder(folder);
  }

  @Test
  void should_keep_the_last_checkpoint_on_a_full_disk() throws Exception {
    Process mount =
        new ProcessBuilder("sh", "-c", "mount -t tmpfs -o size=1m tmpfs \"$0\"", folder.toString())
            .start();
    if (mount.waitFor() != 0) {
      assertThat(System.getenv("CI"))
          .as("CI must be able to mount a small disk")
          .isNotEqualTo("true");
      Assumptions.abort("Mounting a small disk needs root on Linux");
    }
    try {
      save("1");
      try (SandboxRegistry registry = instance()) {
        Sandbox sandbox = registry.get(id("a"));
        sandbox.files().write("large", new byte[6 << 20]);
        await()
            .untilAsserted(
                () -> {
                  advance(Duration.ofSeconds(5));
                  Thread.sleep(
                      600); // A call that comes before the next look at the clock is not quiet.
                  assertThat(sandbox.run("get").text())
                      .startsWith("1\n")
                      .contains("the store's disk is full");
                });
      }
      assertThat(restored()).startsWith("1\n").contains("Files restored: f.");
    } finally {
      assertThat(new ProcessBuilder("umount", "--lazy", folder.toString()).start().waitFor())
          .isZero();
    }
  }

  @Test
  void should_say_that_work_was_lost_when_the_last_save_failed() {
    save("1");
    AtomicBoolean full = new AtomicBoolean(true);
    AtomicInteger refusals = new AtomicInteger();
    SandboxRegistry registry =
        instance(
            new WatchedStore(
                folder,
                (name, record) -> {
                  if (full.get()) {
                    refusals.incrementAndGet();
                    throw new IOException("No space left on device");
                  }
                }));
    registry.get(id("a")).files().write("new", "x");
    advance(Duration.ofSeconds(5));
    await().until(() -> refusals.get() > 0);
    registry.evict(id("a"));
    full.set(false);

    assertThat(registry.get(id("a")).run("get").text())
        .contains("could not be saved for later: the store's disk is full", "Files restored: f.");
  }

  /** Stores the first chunk of a second checkpoint, and hangs before its manifest. */
  static class DoomedApplication {
    public static void main(String[] arguments) {
      SandboxStore hanging =
          new WatchedStore(
              Path.of(arguments[0]),
              (name, record) -> {
                if (name.equals("head-2")) {
                  System.out.println("saving");
                  new Semaphore(0).acquire();
                }
              });
      try (SandboxRegistry registry =
          SandboxRegistry.builder()
              .runtime(FakeRuntime.create())
              .application(arguments[1])
              .store(hanging)
              .build()) {
        registry.get(id("a")).files().write("f", "doomed");
        registry.get(id("a")).run("unsaved");
      }
    }
  }

  @Test
  void should_keep_the_last_checkpoint_through_a_kill_in_the_next() throws Exception {
    now.set(Instant.now());
    save("1");
    Process doomed = OtherJvm.start(DoomedApplication.class, folder.toString(), application);
    try {
      assertThat(doomed.inputReader().readLine()).isEqualTo("saving");
    } finally {
      doomed.destroyForcibly().waitFor();
    }
    List<String> orphans =
        store().checkpoints().names(digest).stream()
            .filter(name -> name.startsWith("chunk-2"))
            .toList();

    assertThat(instance().get(id("a")).files().read("f")).asString(UTF_8).isEqualTo("1");
    assertThat(restored()).startsWith("1\n").contains("ran after the checkpoint", "\"unsaved\"");
    assertThat(store().checkpoints().names(digest)).doesNotContainAnyElementsOf(orphans);
  }

  @Test
  void should_open_the_first_formats_coordination_records() throws IOException {
    now.set(StoredSample.copyTo(folder, "coordination-v1"));
    SandboxRegistry registry = open(builder -> builder.application("shop").store(store()));

    assertThat(registry.get(id("a")).run("get").text()).contains("\"x = 1\"", "may be missing");
    assertThat(registry.delete("user", "ann")).isEqualTo(1);
  }

  /** Every later release must open this store. Add to it; never change what is there. */
  @Test
  void should_open_the_first_formats_files_journal_and_approval() throws IOException {
    now.set(StoredSample.copyTo(folder));
    SandboxRegistry registry =
        open(builder -> builder.application(StoredSample.APPLICATION).store(store()));
    Sandbox sandbox = registry.get(id("alice"));

    assertThat(sandbox.files().read("data/orders.csv"))
        .asString(UTF_8)
        .isEqualTo("amount\n12\n30\n");
    assertThat(sandbox.journal().entries())
        .extracting(JournalEntry::kind)
        .containsExactly(
            JournalEntry.Kind.UPLOAD,
            JournalEntry.Kind.VARIABLE,
            JournalEntry.Kind.EXECUTION,
            JournalEntry.Kind.APPROVAL,
            JournalEntry.Kind.APPROVAL,
            JournalEntry.Kind.EXECUTION,
            JournalEntry.Kind.END);
    assertThat(sandbox.journal().executions())
        .extracting(Execution::stdout)
        .containsExactly("42\n", "approved\n");
    Approvals approvals = CodeInterpreter.of(registry).approvals();
    assertThat(approvals.pending(id("alice")))
        .extracting(ApprovalRequest::code)
        .containsExactly("print('pending')");
    assertThat(approvals.announceOutcomes(id("alice")))
        .contains("was approved, and ran", "approved");
  }
}
