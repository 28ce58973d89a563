package dev.langchain4j.sandbox.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.contract.WatchedStore;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.nio.file.Path;
import java.time.Duration;
import org.assertj.core.util.Files;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

/** A save keeps what it could not load or read, with a real Python and real files. */
class CarryForwardIT extends ContractFixture {
  /** An object that loads only while there is no file named "blocked", and else runs this. */
  private static final String FUSSY =
      """
      import os
      def load(value, failure):
          import os
          if os.path.exists('blocked'): exec(failure)
          return value
      class Fussy:
          def __init__(self, value, failure='raise OSError("blocked")'): self.state = value, failure
          def __reduce__(self): return load, self.state
      open('blocked', 'w').close()
      """;

  private final Path folder = Files.newTemporaryFolder().toPath();
  private volatile String newestFormat = "";

  @Override
  protected SandboxRuntime runtime() {
    return ThisMachine.namespacesWithCgroups();
  }

  @Override
  protected SandboxRegistry.Builder registry() {
    WatchedStore.Watcher formats =
        (name, record) -> {
          if (name.startsWith("head-")) {
            newestFormat = new String(record, 0, "sandbox-checkpoint 1".length(), UTF_8);
          }
        };
    return super.registry()
        .store(new WatchedStore(folder, formats))
        .checkpointDelay(Duration.ofHours(1));
  }

  @AfterAll
  void deleteStore() {
    sandboxes.close();
    Files.delete(folder.toFile());
  }

  private String afterRestart(String code) {
    assertThat(sandboxes.evict(conversation)).isTrue();
    return python(code).text();
  }

  @Test
  void should_bring_variables_back_after_a_start_with_less_memory() {
    sandbox.run("before = 1; large = bytearray(130 << 20); holder = [large]; after = 2").orThrow();
    use(SandboxSpec.builder().memoryBytes(128L << 20));

    assertThat(afterRestart("newer = 3; before, after, 'large' in globals()"))
        .startsWith("(1, 2, False)")
        .contains("Not loaded: holder (it uses", "large (it does not fit in memory)", "stay saved");
    use(SandboxSpec.builder());

    assertThat(
            afterRestart("print(len(large) >> 20, holder[0] is large, newer); del large, holder"))
        .startsWith("130 True 3")
        .doesNotContain("Not loaded");
    assertThat(newestFormat).isEqualTo("sandbox-checkpoint 2");
    sandboxes.evict(conversation);
    assertThat(newestFormat).isEqualTo("sandbox-checkpoint 1");
  }

  @Test
  void should_give_up_an_unloaded_variable_only_when_its_name_is_bound_or_deleted() {
    use(SandboxSpec.builder().setupCode("load = Fussy = supplied = 'set-up'"));
    python(
        FUSSY
            + "kept, rebound, deleted, passing, supplied = (Fussy(n) for n in range(5))\n"
            + "Fussy.rate = 'old'");
    assertThat(afterRestart("kept.anything\ndel kept")).contains("NameError", "kept (OSError");
    sandbox.run("rebound = 'new'; passing = 1; Fussy.rate = 'new'\ndel deleted").orThrow();
    sandbox.run("globals().pop('passing'); os.remove('blocked')").orThrow();
    ChatMemoryId original = conversation;
    conversation = newConversation();
    use(SandboxSpec.builder().setupCode("load = Fussy = supplied = 'set-up'"));

    sandboxes.fork(original, conversation);
    sandboxes.delete(original);

    assertThat(
            python("kept, rebound, supplied, Fussy.rate, {'deleted', 'passing'} & set(dir())")
                .text())
        .startsWith("(0, 'new', 4, 'new', set())");
  }

  @Test
  void should_go_on_saving_when_loading_kills_python() {
    python(FUSSY + "answer = 42; killer = Fussy(7, 'os._exit(3)')");

    assertThat(afterRestart("newer = 1")).contains("because the Python process ended", "answer");
    assertThat(afterRestart("import os; os.remove('blocked'); newer"))
        .startsWith("1\n")
        .contains("variables restored: newer.", "stay saved");
    assertThat(afterRestart("answer, killer, newer")).startsWith("(42, 7, 1)");
  }

  @Test
  void should_keep_the_stored_value_of_a_variable_that_has_no_memory_to_be_saved() {
    python(
        """
        import os
        class Large:
            def __reduce_ex__(self, protocol):
                if os.path.exists('tight'): raise MemoryError
                return super().__reduce_ex__(protocol)
        large = Large(); large.value = 1
        """);
    afterRestart("open('tight', 'w').close()");

    assertThat(afterRestart("large.value")).startsWith("1\n").contains("older ones: large (Memory");
  }

  @Test
  void should_not_let_files_stand_in_for_the_libraries_that_save_variables() {
    sandbox
        .run(
            """
            import sys, json
            for name in 'pickle', 'queue', 'copy', 'unicodedata', 'org':
                open(name + '.py', 'w').write('raise RuntimeError(__name__)')
            open('cloudpickle.py', 'w').write('mine = True')
            sys.path.insert(0, '.')
            import cloudpickle
            assert cloudpickle.mine
            def double(n): return 2 * n
            """)
        .orThrow();

    assertThat(afterRestart("answer = double(21)")).doesNotContain("Error");
    assertThat(afterRestart("answer, double(1)")).startsWith("(42, 2)");
  }

  @Test
  void should_keep_what_was_stored_of_files_and_folders_that_cannot_be_read() {
    shell("mkdir shut listable; for f in shut/a listable/a secret gone; do echo old >$f; done");
    afterRestart("import os; os.remove('gone'); open('shut/new', 'w').close()");
    shell("chmod 0 shut secret; chmod 644 listable");
    sandbox
        .run(
            """
            for _ in range(25): os.mkdir('d' * 200); os.chdir('d' * 200)
            os.chdir('/workspace'); open('beside', 'w').write('new')
            """)
        .orThrow();
    String look =
        "[open(f).read(3) for f in ('shut/a', 'listable/a', 'secret', 'beside')], os.path.exists('gone')";

    assertThat(afterRestart(look))
        .startsWith("(['old', 'old', 'old', 'new'], False)")
        .contains(
            "could not be saved for later", "older or missing: ddd", "listable/, secret, shut/.");

    sandbox.run("os.chmod('.', 0); newer = 1").orThrow();
    assertThat(afterRestart("newer, (" + look + ")"))
        .startsWith("(1, (['old', 'old', 'old', 'new'], False))");
  }

  @Test
  void should_keep_files_that_do_not_fit_until_they_are_replaced_or_deleted() {
    shell("echo small >z; for f in kept replaced deleted; do yes $f | head -c 5000000 >$f; done");
    use(SandboxSpec.builder().fileBytes(4 << 20));

    assertThat(afterRestart("import os; print(os.listdir()); open('replaced', 'w').write('new');"))
        .startsWith("['z']")
        .contains("Files restored: z.", "could not take them: deleted, kept, replaced.");
    sandbox.files().delete("deleted");
    failure(Reason.NOT_FOUND, () -> sandbox.files().read("deleted"));
    assertThat(sandbox.files().read("kept")).hasSize(5_000_000);
    assertThat(sandbox.files().list())
        .extracting(FileInfo::path)
        .containsExactly("kept", "replaced", "z");
    use(SandboxSpec.builder());

    assertThat(afterRestart("{name: os.path.getsize(name) for name in sorted(os.listdir())}"))
        .startsWith("{'kept': 5000000, 'replaced': 3, 'z': 6}");
    assertThat(newestFormat).isEqualTo("sandbox-checkpoint 1");
  }

  @Test
  void should_save_what_was_written_through_a_mapping() {
    python(
        "import mmap, os; open('f', 'w').write('0'); m = mmap.mmap(os.open('f', os.O_RDWR), 1); m[:] = b'1'");
    sandboxes.fork(conversation, newConversation()); // This saves it as it is now.

    python("m[:] = b'2'");

    assertThat(afterRestart("open('f').read()")).startsWith("'2'");
  }

  @Test
  void should_restore_the_rest_when_the_set_up_has_locked_a_folder() {
    use(SandboxSpec.builder().setupCode(Language.SHELL, "mkdir d; echo spec >d/f; chmod a-w d"));
    shell("echo own >d/f; echo own >other");

    assertThat(afterRestart("open('other').read()"))
        .startsWith("'own")
        .contains("could not take them: d/f.");
    use(SandboxSpec.builder());
    assertThat(afterRestart("open('d/f').read()")).startsWith("'own");
  }

  @Test
  void should_store_a_growing_log_and_an_open_file_but_never_a_torn_one() {
    python("open('rewritten', 'wb').write(bytes([255]) * 500_000)");
    afterRestart(
        """
        import itertools, threading, time
        def write():
            with open('rewritten', 'r+b', 0) as torn, open('log', 'wb', 0) as log:
                for n in itertools.count():
                    torn.seek(0); torn.write(bytes([n % 200]) * 1000)
                    log.write(b'%d,' % n)
                    time.sleep(0.01)
        threading.Thread(target=write, daemon=True).start()
        left_open = open('left-open', 'wb', 0); left_open.write(b'whole')
        """);
    await()
        .until(() -> sandbox.files().list().stream().filter(file -> file.size() > 0).count() == 3);

    assertThat(
            afterRestart(
                "set(open('rewritten', 'rb').read()), open('log').read(4), open('left-open').read()"))
        .startsWith("({255}, '0,1,', 'whole')")
        .contains("older or missing: rewritten.");
  }
}
