package dev.langchain4j.sandbox.local;

import static dev.langchain4j.sandbox.contract.SampleCode.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.StoredSample;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A stored conversation meets the next version of the application's code. */
@Timeout(180)
class DeploymentIT {
  private static final String MODULE =
      """
      import dataclasses, functools
      VERSION = %1$d
      def version(): return %1$d
      class Basket:
          def __init__(self, items): self.items = items
          def describe(self): return %1$d, self.items
      def scaler(factor): return lambda: (%1$d, VERSION, factor)
      def point(x):
          @dataclasses.dataclass
          class Point: x: int
          return Point(x)
      def stamped(function):
          @functools.wraps(function)
          def wrapper(): return %1$d, function()
          return wrapper
      """;

  private static final String WORK =
      """
      import NAME
      from NAME import version as NAME_version
      NAME_basket = NAME.Basket(['tea'])
      NAME_kept = {'method': NAME_basket.describe, 'closure': NAME.scaler(5), 'point': NAME.point(3)}
      @NAME.stamped
      def NAME_own(): return 'own'
      open('notes.txt', 'w').write('mine')
      """;

  private static final String LOOK =
      """
      import subprocess
      child = subprocess.check_output(['python', '-c', 'import NAME; print(NAME.version())'])
      (NAME.VERSION, int(child), NAME_version(), NAME_basket.describe(), NAME_kept['method'](),
       NAME_kept['closure'](), NAME_own(), type(NAME_kept['point'])(4).x, open('notes.txt').read())
      """;

  private static final String ALL_OF_VERSION_2 =
      "(2, 2, 2, (2, ['tea']), (2, ['tea']), (2, 2, 5), (2, 'own'), 4, 'mine')";

  @TempDir Path folder;
  private InstantSource clock = InstantSource.system();

  private void deploy(SandboxSpec.Builder spec, Consumer<Sandbox> conversation) {
    try (SandboxRegistry sandboxes =
        SandboxRegistry.builder()
            .runtime(ThisMachine.namespaces())
            .application("shop")
            .clock(clock)
            .store(SandboxStore.inFolder(folder.resolve("store")))
            .spec(spec.build())
            .build()) {
      conversation.accept(sandboxes.get(ChatMemoryId.of("ann")));
    }
  }

  private Path source(int version, String file, String more) {
    Path path = folder.resolve("v" + version).resolve(file);
    write(path, MODULE.formatted(version) + more);
    return path;
  }

  private static String run(Sandbox sandbox, String code, String module) {
    return sandbox.run(code.replace("NAME", module)).orThrow().value().orElse("");
  }

  @Test
  void should_run_only_version_2_of_a_package_and_a_set_up_file_and_keep_the_work() {
    Path first = source(1, "acme/__init__.py", "def dropped(n): return lambda: n").getParent();
    write(first.resolve("legacy.py"), "");
    deploy(
        SandboxSpec.builder().pythonPackage(first).setupUpload(source(1, "helpers.py", "")),
        sandbox -> {
          run(sandbox, WORK + "orphan = NAME.dropped(1)", "acme");
          run(sandbox, WORK, "helpers");
        });

    deploy(
        SandboxSpec.builder()
            .pythonPackage(source(2, "acme/__init__.py", "").getParent())
            .setupUpload(source(2, "helpers.py", "")),
        sandbox -> {
          assertThat(run(sandbox, LOOK, "acme")).isEqualTo(ALL_OF_VERSION_2);
          assertThat(run(sandbox, LOOK, "helpers")).isEqualTo(ALL_OF_VERSION_2);
          assertThat(sandbox.run("import acme.legacy").status()).isEqualTo(Execution.Status.ERROR);
          assertThat(sandbox.run("orphan()").text()).contains("an older version of acme");
          assertThat(sandbox.files().list())
              .extracting(FileInfo::path)
              .containsExactly("helpers.py", "notes.txt");
        });
  }

  /** The release wrote the sample, with {@code acme} and {@code helpers.py} as set-up files. */
  @Test
  void should_move_a_conversation_that_the_release_stored_to_version_2() throws IOException {
    StoredSample.copyTo(folder.resolve("store"), "v1-helpers");
    clock = InstantSource.fixed(Instant.parse("2026-12-27T00:00:00Z"));

    deploy(
        SandboxSpec.builder()
            .pythonPackage(source(2, "acme/__init__.py", "").getParent())
            .setupUpload(source(2, "helpers.py", "")),
        sandbox -> {
          String look = "version(), [b.describe() for b in baskets], open('notes.txt').read()";
          assertThat(run(sandbox, look, "")).isEqualTo("(2, [(2, ['tea']), (2, ['jam'])], 'mine')");
          assertThat(sandbox.files().list())
              .extracting(FileInfo::path)
              .containsExactly("helpers.py", "notes.txt");
        });
  }

  @Test
  void should_prefer_a_package_to_the_set_up_files_that_it_replaces() {
    deploy(
        SandboxSpec.builder().setupUpload(source(1, "acme/__init__.py", "").getParent()),
        // A file that the conversation has changed is its own, so it comes back.
        sandbox -> run(sandbox, WORK + "open('acme/__init__.py', 'a').write('\\n')", "acme"));

    deploy(
        SandboxSpec.builder().pythonPackage(source(2, "acme/__init__.py", "").getParent()),
        sandbox -> {
          assertThat(run(sandbox, LOOK, "acme")).isEqualTo(ALL_OF_VERSION_2);
          assertThat(sandbox.files().read("acme/__init__.py")).asString().contains("VERSION = 1");
        });
  }
}
