package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.approval.Decision;
import dev.langchain4j.sandbox.internal.registry.KeyFactory;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.store.JournalStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What checkpoints do on every store. */
abstract class StoreBehaviour extends Stage {
  final String application = "app-" + UUID.randomUUID();
  final String digest =
      new KeyFactory(application, List.of()).of(SandboxKey.Scope.CONVERSATION, "a", "").digest();

  abstract SandboxStore store();

  SandboxRegistry instance() {
    return instance(store());
  }

  SandboxRegistry instance(SandboxStore store) {
    return open(builder -> builder.application(application).store(store));
  }

  /** Leaves "a" with this value in a variable and a file, saved by a registry that is closed. */
  void save(String value) {
    try (SandboxRegistry registry = instance()) {
      registry.get(id("a")).run("set " + value);
      registry.get(id("a")).files().write("f", value);
    }
  }

  String restored() {
    try (SandboxRegistry registry = instance()) {
      return registry.get(id("a")).run("get").text();
    }
  }

  private List<String> records(String prefix) throws IOException {
    return store().checkpoints().names(digest).stream()
        .filter(name -> name.startsWith(prefix))
        .toList();
  }

  private void replace(String name, UnaryOperator<byte[]> change) throws IOException {
    byte[] bytes = store().checkpoints().read(digest, name).orElseThrow();
    store().checkpoints().delete(digest, name);
    store().checkpoints().create(digest, name, change.apply(bytes));
  }

  @Test
  void should_read_a_long_journal_in_order_and_expire_it_by_its_prefix() throws IOException {
    JournalStore journals = store().journals();
    String prefix = UUID.randomUUID().toString().replace("-", "");
    String name = prefix + "00000000";
    String other = "00000000" + prefix;
    List<Integer> sizes = List.of(1, 3 << 20, 2, 1 << 20, 3 << 19, 3, 4);
    for (int size : sizes) {
      journals.append(name, "1".repeat(size).getBytes(UTF_8));
    }
    journals.append(other, "12345".getBytes(UTF_8));
    List<Integer> before = new ArrayList<>();
    List<Integer> after = new ArrayList<>();

    journals.read(name, record -> before.add(record.length));
    journals.deleteUnwrittenSince(Instant.now().plusSeconds(60), prefix);
    journals.read(name, record -> after.add(record.length));
    journals.read(other, record -> after.add(record.length));

    assertThat(before).isEqualTo(sizes);
    assertThat(after).containsExactly(5);
  }

  @Test
  void should_restore_after_expiry_and_read_files_without_a_sandbox() {
    SandboxRegistry registry = instance();
    Sandbox sandbox = registry.get(id("a"));
    sandbox.run("set 1");
    sandbox.files().write("d/f", "content");
    advance(Duration.ofHours(1));
    awaitEnds("a IDLE");

    assertThat(sandbox.files().read("d/f")).asString(UTF_8).isEqualTo("content");
    assertThat(sandbox.files().list()).extracting(FileInfo::path).containsExactly("d", "d/f");
    assertThat(runtime.liveSandboxes()).isZero();
    assertThat(sandbox.run("get").text())
        .startsWith("1\n")
        .contains(
            "idle for 30 min",
            "Files restored: d/f.",
            "variables restored: x.",
            "Shell and JavaScript state")
        .doesNotContain("ran after");
    assertThat(registry.get(id("b")).run("get").text()).isEqualTo("nothing");
  }

  @Test
  void should_save_when_quiet_and_name_the_cells_that_came_after() {
    Sandbox sandbox = instance().get(id("a"));
    sandbox.run("set 1");
    advance(Duration.ofSeconds(5));
    await().until(() -> !records("head-").isEmpty());
    sandbox.run("set 2");

    runtime.loseAll();

    assertThat(sandbox.run("get").text())
        .startsWith("1\n")
        .contains("1 cell ran after the checkpoint", "\"set 2\"");
  }

  @Test
  void should_save_before_making_room_and_when_closing_cuts_a_cell_off() {
    SandboxRegistry registry =
        open(
            builder ->
                builder
                    .application(application)
                    .store(store())
                    .maxSandboxes(1)
                    .evictionProtection(Duration.ZERO));
    registry.get(id("a")).run("set 1");
    registry.get(id("b")).run("set 2");
    var unused = block(registry.get(id("b")));

    registry.close();

    assertThat(restored()).startsWith("1\n");
    assertThat(instance().get(id("b")).run("get").stdout()).isEqualTo("2\n");
  }

  @Test
  void should_give_an_artifact_the_same_bytes_after_an_overwrite_and_a_restart() {
    byte[] report = new byte[(2 << 20) + 1];
    new Random(1).nextBytes(report);
    String link;
    try (SandboxRegistry registry = instance()) {
      Sandbox sandbox = registry.get(id("a"));
      sandbox.files().write("report.xlsx", report);
      link = sandbox.artifacts().rewriteLinks("[r](sandbox:/mnt/data/report.xlsx)", Artifact::id);
      sandbox.files().write("report.xlsx", "overwritten");
    }
    String artifact = link.substring("[r](".length(), link.length() - 1);
    SandboxRegistry registry = instance();

    assertThat(registry.get(id("a")).artifacts().find(artifact).orElseThrow().read())
        .isEqualTo(report);
    assertThat(registry.get(id("b")).artifacts().find(artifact)).isEmpty();
    registry.delete(id("a"));
    assertThat(registry.get(id("a")).artifacts().find(artifact)).isEmpty();
  }

  @Test
  void should_not_undo_a_reset() {
    save("1");

    CodeInterpreter.of(instance()).resetSandbox(contextOf("a"));

    assertThat(restored()).isEqualTo("nothing");
  }

  @Test
  void should_fork_into_independent_copies() {
    SandboxRegistry registry = instance();
    registry.get(id("a")).run("set 1");
    registry.get(id("a")).files().write("f", "one");

    registry.fork(id("a"), id("b"));
    registry.get(id("a")).run("set 2");
    registry.delete(id("a"));

    assertThat(registry.get(id("b")).run("get").stdout()).isEqualTo("1\n");
    assertThat(registry.get(id("b")).files().read("f")).asString(UTF_8).isEqualTo("one");
    assertThatThrownBy(() -> registry.fork(id("a"), id("b")))
        .hasMessageContaining("state of its own");
    failure(Reason.NOT_FOUND, () -> registry.fork(id("a"), id("c")));
  }

  @Test
  void should_not_let_a_stale_instance_overwrite() {
    save("1");
    SandboxRegistry stale = instance();
    stale.get(id("a")).run("set stale");
    save("2");

    stale.close();

    assertThat(restored()).startsWith("2\n");
  }

  @Test
  void should_delete_everything_and_refuse_a_late_checkpoint() throws IOException {
    save("1");
    SandboxRegistry late = instance();
    late.get(id("a")).files().write("g", "late");
    SandboxRegistry registry = instance();
    CodeInterpreter interpreter =
        CodeInterpreter.builder()
            .registry(registry)
            .approvalPolicy(call -> Decision.ask())
            .approvalWait(Duration.ZERO)
            .build();
    assertThat(interpreter.runPython("set 3", contextOf("a")).pendingApproval()).isPresent();

    registry.delete(id("a"));

    assertThat(registry.get(id("a")).journal().entries()).isEmpty();
    assertThat(store().approvals().names(digest)).isEmpty();
    late.close();
    assertThat(store().checkpoints().names(digest)).containsExactly("head-2");
    assertThat(restored()).isEqualTo("nothing");
  }

  @Test
  void should_remove_state_past_its_retention() throws IOException {
    now.set(Instant.now());
    save("1");
    SandboxRegistry registry = instance();

    advance(Duration.ofDays(29));
    registry.sweep();
    assertThat(records("chunk-")).isNotEmpty();
    advance(Duration.ofDays(2));
    registry.sweep();
    assertThat(records("chunk-")).isEmpty();
    assertThat(registry.get(id("a")).journal().entries()).isEmpty();
    advance(Duration.ofDays(31));
    registry.sweep();
    assertThat(store().checkpoints().names(digest)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"head-2", "chunk-2-"})
  void should_fall_back_from_a_truncated_checkpoint(String record) throws IOException {
    save("1");
    save("2");
    replace(records(record).get(0), bytes -> Arrays.copyOf(bytes, bytes.length - 1));

    assertThat(restored()).startsWith("1\n").contains("truncated or damaged");
    save("3");
    assertThat(restored()).startsWith("3\n");
    assertThat(records("head-")).hasSize(2);
  }

  @Test
  void should_leave_a_newer_format_alone() throws IOException {
    save("1");
    replace(
        "head-1",
        bytes ->
            new String(bytes, UTF_8).replace("checkpoint 1 ", "checkpoint 99 ").getBytes(UTF_8));
    List<String> before = store().checkpoints().names(digest);

    assertThat(restored())
        .startsWith("nothing\n")
        .contains("format version 99", "will not be saved");

    assertThat(store().checkpoints().names(digest)).containsExactlyInAnyOrderElementsOf(before);
  }

  @Test
  void should_let_one_of_many_writers_create_a_record() {
    SandboxStore store = store();
    List<Boolean> created =
        IntStream.range(0, 8)
            .mapToObj(
                i ->
                    inBackground(
                        () -> {
                          try {
                            return store
                                .checkpoints()
                                .create(digest, "race", new byte[] {(byte) i});
                          } catch (IOException e) {
                            throw new UncheckedIOException(e);
                          }
                        }))
            .toList()
            .stream()
            .map(CompletableFuture::join)
            .toList();

    assertThat(created).containsOnlyOnce(true);
  }
}
