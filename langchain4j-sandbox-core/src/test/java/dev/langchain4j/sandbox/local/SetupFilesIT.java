package dev.langchain4j.sandbox.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.StoredSample;
import dev.langchain4j.sandbox.contract.WatchedStore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Set-up files follow the spec from one deployment to the next, unless they were changed. */
class SetupFilesIT {
  private static final ChatMemoryId ALICE = ChatMemoryId.of("alice");
  private static final String LOOK =
      """
      import glob, helpers
      print(helpers.version(), total, sorted(glob.glob('*')))
      print(*(open(name).read() for name in ('config.txt', 'upload.csv', 'result.txt', 'added.txt')))
      """;
  private static final String FILES =
      "['added.txt', 'config.txt', 'helpers.py', 'result.txt', 'same.txt', 'upload.csv']";

  @TempDir Path folder;
  private final AtomicLong bytesStored = new AtomicLong();

  private SandboxRegistry deploy(SandboxSpec.Builder spec) {
    return SandboxRegistry.builder()
        .runtime(ThisMachine.namespaces())
        .application(StoredSample.APPLICATION)
        .store(new WatchedStore(folder, (name, record) -> bytesStored.addAndGet(record.length)))
        .clock(InstantSource.fixed(Instant.parse("2026-12-27T00:00:00Z")))
        .spec(spec.build())
        .build();
  }

  /** The sample was stored under version 1 of this spec. */
  private static SandboxSpec.Builder version(int number) {
    byte[] content = Integer.toString(number).getBytes(UTF_8);
    return SandboxSpec.builder()
        .setupFile("helpers.py", ("def version(): return " + number + "\n").getBytes(UTF_8))
        .setupFile(number == 1 ? "old/rates.csv" : "added.txt", content)
        .setupFile("config.txt", content)
        .setupFile("sample.csv", content)
        .setupFile("same.txt", "same".getBytes(UTF_8));
  }

  private Execution assertOnlyVersion(int number) {
    try (SandboxRegistry registry = deploy(version(number))) {
      Execution execution = registry.get(ALICE).run(LOOK).orThrow();
      assertThat(execution.stdout().lines())
          .containsExactly(number + " 42 " + FILES, "mine mine mine " + number);
      return execution;
    }
  }

  @Test
  void should_deploy_a_new_version_over_a_stored_conversation() {
    try (SandboxRegistry registry = deploy(version(1))) {
      Sandbox sandbox = registry.get(ALICE);
      sandbox.files().write("upload.csv", "mine");
      sandbox
          .run(
              "import helpers\ntotal = 41 + helpers.version()\nopen('config.txt', 'w').write('mine')")
          .orThrow();
      registry.evict(ALICE);
      sandbox
          .run("import os\nopen('result.txt', 'w').write('mine')\nos.remove('sample.csv')")
          .orThrow();
    }

    assertThat(assertOnlyVersion(2).text())
        .contains("Files restored: config.txt, result.txt, upload.csv.");
  }

  @Test
  void should_deploy_a_new_version_over_a_conversation_that_the_first_release_stored()
      throws IOException {
    StoredSample.copyTo(folder, "v1-setup");

    assertThat(assertOnlyVersion(2).text())
        .contains("replaced or gone: helpers.py, old/rates.csv.");

    assertThat(assertOnlyVersion(3).text()).doesNotContain("replaced or gone");
    try (SandboxRegistry registry = deploy(version(3))) {
      assertThat(registry.get(ALICE).files().read(".sandbox/former-setup/old/rates.csv"))
          .asString(UTF_8)
          .isEqualTo("1");
    }
  }

  @Test
  void should_keep_the_first_releases_files_when_no_journal_shows_whose_they_are()
      throws IOException {
    StoredSample.copyTo(folder, "v1-setup");
    org.assertj.core.util.Files.delete(folder.resolve("journal").toFile());

    try (SandboxRegistry registry = deploy(version(2))) {
      assertThat(registry.get(ALICE).run(LOOK).stdout())
          .startsWith("1 42 ")
          .contains("'old'", "mine mine mine 2");
    }
  }

  /** The sample's last sandbox lacked helpers.py, so it carried the variable `helpers` forward. */
  @Test
  void should_open_the_second_formats_carried_variables() throws IOException {
    StoredSample.copyTo(folder, "v2");

    try (SandboxRegistry registry = deploy(version(2))) {
      assertThat(
              registry.get(ChatMemoryId.of("carol")).run("helpers.version(), total, newer").value())
          .contains("(2, 43, 1)");
    }
  }

  @Test
  void should_store_no_copy_of_a_large_set_up_file_and_still_serve_it(@TempDir Path downloads) {
    byte[] large = new byte[2 << 20];
    new Random(1).nextBytes(large);
    try (SandboxRegistry registry =
        deploy(SandboxSpec.builder().fileBytes(4 << 20).setupFile("data/large", large))) {
      Sandbox sandbox = registry.get(ALICE);
      sandbox.run("open('data/own', 'w').write('mine')").orThrow();
      registry.evict(ALICE);

      assertThat(bytesStored.get()).isLessThan(10_000);
      assertThat(sandbox.files().list())
          .extracting(FileInfo::path, FileInfo::size)
          .containsExactly(tuple("data", 0L), tuple("data/large", 2L << 20), tuple("data/own", 4L));
      assertThat(sandbox.files().read("data/own")).asString(UTF_8).isEqualTo("mine");
      assertThat(registry.find(ALICE)).isEmpty();
      assertThat(sandbox.files().download("data", downloads).resolve("large"))
          .hasBinaryContent(large);

      sandbox.run("open('data/large', 'ab').write(b'!')").orThrow();
      registry.evict(ALICE);
      assertThat(sandbox.run("import os; os.path.getsize('data/large') - (2 << 20)").value())
          .contains("1");
    }
  }
}
