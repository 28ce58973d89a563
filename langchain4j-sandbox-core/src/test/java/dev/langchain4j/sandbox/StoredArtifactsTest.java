package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.ArtifactsTest.chartLinkIn;
import static dev.langchain4j.sandbox.ArtifactsTest.contents;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.contract.StoredSample;
import dev.langchain4j.sandbox.contract.WatchedStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a store adds to artifacts. {@link StoreBehaviour} has their restart, for every store. */
class StoredArtifactsTest extends Stage {
  @TempDir Path folder;

  private final List<String> created = new CopyOnWriteArrayList<>();
  private volatile WatchedStore.Watcher onChunk = (name, record) -> {};

  private SandboxRegistry instance() {
    WatchedStore store =
        new WatchedStore(
            folder,
            (name, record) -> {
              if (name.matches("artifact-.*chunk.*")) {
                created.add(name);
                onChunk.creating(name, record);
              }
            });
    return open(
        builder -> builder.application(StoredSample.APPLICATION).store(store).artifactBytes(10));
  }

  private static Artifact keep(SandboxRegistry sandboxes, String conversation, String text) {
    Sandbox sandbox = sandboxes.get(id(conversation));
    sandbox.files().write("a.txt", text);
    return sandbox.artifacts().keep("a.txt");
  }

  private static boolean has(SandboxRegistry sandboxes, String conversation, Artifact artifact) {
    return sandboxes.get(id(conversation)).artifacts().find(artifact.id()).isPresent();
  }

  private List<Path> records(String part) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files
          .filter(file -> file.getFileName().toString().matches("artifact-.*" + part + ".*"))
          .toList();
    }
  }

  @Test
  void should_store_the_bytes_once_also_when_another_instance_rewrites_the_answer()
      throws IOException {
    runtime.when("plot", cell -> cell.chart("line", "png".getBytes(UTF_8)));
    String answer;
    String shown;
    try (SandboxRegistry first = instance()) {
      Sandbox ann = first.get(id("ann"));
      ann.files().write("a.txt", "one");
      answer = chartLinkIn(ann.run("plot").text()) + " [a](a.txt)";
      assertThat(records("")).isEmpty();
      shown = ann.artifacts().rewriteLinks(answer, Artifact::id);
    }
    advance(Duration.ofMinutes(1));
    Artifacts artifacts = instance().get(id("ann")).artifacts();

    assertThat(artifacts.rewriteLinks(answer, Artifact::id)).isEqualTo(shown);
    assertThat(contents(artifacts, answer)).isEqualTo("![chart](png) [a](one)");
    assertThat(created).hasSize(2);
    assertThat(records("stamp")).hasSize(2);
    assertThat(runtime.liveSandboxes()).isZero();
  }

  @Test
  void should_not_link_what_waits_in_memory_once_another_instance_has_deleted_it() {
    runtime.when("plot", cell -> cell.chart("line", "png".getBytes(UTF_8)));
    runtime.when("write", cell -> cell.writeFile("a.txt", "one".getBytes(UTF_8)));
    SandboxRegistry sandboxes = instance();
    Sandbox ann = sandboxes.get(id("ann"));
    String answer = chartLinkIn(ann.run("plot").text()) + " [a](a.txt)";
    try (Sandbox other = sandboxes.open()) {
      other.run(Cell.python("write").withListener(ann.artifacts().listener()));
    }
    assertThat(contents(ann.artifacts(), answer)).isEqualTo("![chart](png) [a](one)");

    instance().delete(id("ann"));

    assertThat(contents(ann.artifacts(), answer)).doesNotContain("](");
  }

  @Test
  void should_give_the_same_file_another_id_in_each_conversation_and_find_only_ids() {
    SandboxRegistry sandboxes = instance();
    String id = keep(sandboxes, "ann", "one").id();

    assertThat(keep(sandboxes, "bob", "one").id()).isNotEqualTo(id);
    for (String other : List.of("", "owner", "../" + id, id + "\n", "x".repeat(500))) {
      assertThat(sandboxes.get(id("ann")).artifacts().find(other)).isEmpty();
    }
  }

  @Test
  void should_fork_into_a_copy_and_delete_each_by_itself() throws IOException {
    SandboxRegistry sandboxes = instance();
    Artifact before = keep(sandboxes, "ann", "one");
    sandboxes.fork(id("ann"), id("branch"));
    Artifact after = keep(sandboxes, "ann", "two");
    sandboxes.delete(id("ann"));

    assertThat(has(sandboxes, "ann", before)).isFalse();
    assertThat(has(sandboxes, "branch", after)).isFalse();
    assertThat(sandboxes.get(id("branch")).artifacts().find(before.id()).orElseThrow().open())
        .hasContent("one");
    sandboxes.delete(id("branch"));
    assertThat(records("")).isEmpty();
  }

  @Test
  void should_leave_nothing_if_another_instance_deletes_the_conversation_meanwhile()
      throws IOException {
    SandboxRegistry other = instance();
    onChunk = (name, record) -> other.delete(id("ann"));

    assertThatThrownBy(() -> keep(instance(), "ann", "one")).hasMessageContaining("was deleted");
    assertThat(records("")).isEmpty();
  }

  @Test
  void should_go_with_a_conversation_that_is_deleted_by_its_metadata() throws IOException {
    try (SandboxRegistry first = instance()) {
      Sandbox ann = first.registry.conversation(id("ann"), "", Map.of("user", "ann"));
      ann.files().write("a.txt", "one");
      ann.artifacts().keep("a.txt");
    }

    assertThat(instance().delete("user", "ann")).isOne();
    assertThat(records("")).isEmpty();
  }

  @Test
  void should_expire_with_the_conversation_and_not_while_it_goes_on() throws IOException {
    Artifact idle;
    Artifact active;
    try (SandboxRegistry sandboxes = instance()) {
      idle = keep(sandboxes, "idle", "one");
      active = keep(sandboxes, "active", "two");
    }
    advance(Duration.ofDays(20));
    try (SandboxRegistry sandboxes = instance()) {
      sandboxes.get(id("active")).run("set 1");
      sandboxes.sweep();
      assertThat(has(sandboxes, "idle", idle)).isTrue();
    }
    SandboxRegistry sandboxes = instance();

    advance(Duration.ofDays(11));
    sandboxes.sweep();
    assertThat(has(sandboxes, "idle", idle)).isFalse();
    assertThat(has(sandboxes, "active", active)).isTrue();
    advance(Duration.ofDays(20));
    sandboxes.sweep();
    assertThat(records("")).isEmpty();
  }

  @Test
  void should_make_room_by_dropping_the_artifact_that_was_kept_longest_ago() throws IOException {
    SandboxRegistry sandboxes = instance();
    Artifact others = keep(sandboxes, "bob", "bbbb");
    List<Artifact> kept =
        Stream.of("1111", "2222", "1111", "3333")
            .peek(text -> advance(Duration.ofMillis(1)))
            .map(text -> keep(sandboxes, "ann", text))
            .toList();

    assertThat(kept)
        .map(one -> has(sandboxes, "ann", one))
        .containsExactly(true, false, true, true);
    assertThat(has(sandboxes, "bob", others)).isTrue();
    assertThat(records("chunk")).hasSize(3);
  }

  @Test
  void should_keep_the_answer_when_the_store_fails_and_work_when_it_is_back() {
    Sandbox ann = instance().get(id("ann"));
    ann.files().write("a.txt", "one");
    onChunk =
        (name, record) -> {
          throw new IOException("disk full");
        };

    assertThat(contents(ann.artifacts(), "See [it](a.txt)."))
        .isEqualTo("See it (a.txt is not available now).");
    onChunk = (name, record) -> {};
    assertThat(contents(ann.artifacts(), "See [it](a.txt).")).isEqualTo("See [it](one).");
  }

  @Test
  void should_never_give_damaged_bytes() throws IOException {
    Artifact artifact = keep(instance(), "ann", "one");
    Files.writeString(records("chunk").get(0), "ono");

    assertThatThrownBy(artifact::read)
        .hasFieldOrPropertyWithValue("reason", Reason.IO)
        .hasMessageContaining("damaged");
  }

  @Test
  void should_refuse_a_newer_format_and_not_expire_it() throws IOException {
    String id;
    try (SandboxRegistry sandboxes = instance()) {
      id = keep(sandboxes, "ann", "one").id();
    }
    for (Path record : records("(owner|manifest)")) {
      Files.writeString(record, Files.readString(record).replace("\"version\":1", "\"version\":2"));
    }
    advance(Duration.ofDays(31));
    SandboxRegistry sandboxes = instance();
    sandboxes.sweep();

    assertThatThrownBy(() -> sandboxes.get(id("ann")).artifacts().find(id))
        .hasMessageContaining("version 2", "Upgrade");
  }

  @Test
  void should_open_the_first_format() throws IOException {
    now.set(StoredSample.copyTo(folder));
    SandboxRegistry sandboxes = instance();
    Artifact artifact =
        sandboxes
            .get(id("artifacts"))
            .artifacts()
            .find("ff0c763528d2cbfd552c157d9d8b8a22")
            .orElseThrow();

    assertThat(artifact.name()).isEqualTo("a.txt");
    assertThat(artifact.open()).hasContent("one");
    assertThat(keep(sandboxes, "artifacts", "one").id()).isEqualTo(artifact.id());
  }
}
