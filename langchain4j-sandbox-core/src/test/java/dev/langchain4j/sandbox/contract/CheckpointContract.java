package dev.langchain4j.sandbox.contract;

import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.nio.file.Path;
import java.text.Normalizer;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real variables, saved and restored. It needs the default image's packages. */
public abstract class CheckpointContract extends ContractFixture {
  /** Where instances share a sandbox, the library marks its generation in {@code .sandbox}. */
  private static final String USERS_FILES = "sorted(set(os.listdir()) - {'.sandbox'})";

  private final Path folder = org.assertj.core.util.Files.newTemporaryFolder().toPath();
  private final AtomicLong bytesStored = new AtomicLong();

  @Override
  protected SandboxRegistry.Builder registry() {
    SandboxStore counting =
        new WatchedStore(folder, (name, record) -> bytesStored.addAndGet(record.length));
    return super.registry()
        .application("checkpoints")
        .store(counting)
        .checkpointDelay(Duration.ofHours(1))
        .checkpointTimeout(Duration.ofSeconds(20));
  }

  /** False for a runtime that refuses a spec with limits on memory or file space. */
  protected boolean enforcesLimits() {
    return true;
  }

  @AfterAll
  void deleteStore() {
    sandboxes.close();
    org.assertj.core.util.Files.delete(folder.toFile());
  }

  private String afterRestart(String code) {
    assertThat(sandboxes.evict(conversation)).isTrue();
    return python(code).text();
  }

  @Test
  @Tag(Tiers.TRANSPORT)
  void should_keep_code_imports_and_shared_references() {
    sandbox
        .run(
            """
        import xml.dom.minidom, dataclasses, enum, socket
        from math import sqrt as root
        rate = 2
        def price(n): return n * rate
        def uses_socket(): return connection.family
        @dataclasses.dataclass
        class Item:
            tags: list
            def total(self): return price(len(self.tags))
        class Size(enum.Enum): S = 1
        tags = ['a']
        numbers = (i for i in range(3))
        item = Item(tags)
        connection = socket.socket()
        size = Size.S
        """)
        .orThrow();

    String text =
        afterRestart(
            "rate = 5; tags.append('b')\nitem.total(), isinstance(item, Item), size is Size.S, root(4), xml.dom.minidom.__name__, callable(uses_socket), dataclasses.asdict(item)");

    assertThat(text)
        .startsWith("(10, True, True, 2.0, 'xml.dom.minidom', True, {'tags': ['a', 'b']})")
        .contains("Not restored", "numbers (TypeError", "connection (TypeError");
  }

  @Test
  void should_report_an_open_file_as_lost_but_not_a_closed_one() {
    python(
        """
        with open('a', 'w') as closed_text, open('b', 'wb') as closed_bytes: kept = 1
        still_open = open('c', 'w')
        import io
        class Log(io.TextIOWrapper): pass
        with Log(io.BytesIO()) as of_subclass: of_subclass.lines = 3
        """);

    assertThat(afterRestart("kept"))
        .startsWith("1")
        .contains("Not restored", "still_open", "of_subclass")
        .doesNotContain("closed_");
  }

  @Test
  void should_keep_a_name_from_a_mac_as_it_was_given() {
    String given = Normalizer.normalize("Büro/März.csv", Normalizer.Form.NFD);
    sandbox.files().write(given, new byte[] {'a'});

    Execution appended = sandbox.run(Cell.shell("printf b >>Büro/März.csv")).orThrow();

    assertThat(appended.changedFiles()).extracting("path").containsExactly(given);
    assertThat(afterRestart("open('Büro/März.csv').read(), open('" + given + "').read()"))
        .startsWith("('ab', 'ab')")
        .contains("Files restored: " + given + ".");
    assertThat(sandbox.files().list())
        .extracting("path")
        .containsOnlyOnce(given)
        .allMatch(path -> given.startsWith(path.toString()));
    assertThat(sandbox.files().read(given)).containsExactly('a', 'b');
  }

  @Test
  void should_follow_an_edited_module_across_a_restore() {
    shell("printf 'class Fee:\\n  def due(self): return 1\\ndef rate(): return 1' >fees.py");
    python("from fees import Fee, rate\nfee = Fee()");
    shell("sed -i s/1/2/ fees.py");
    assertThat(python("fee.due(), rate()").text()).isEqualTo("(2, 2)");
    assertThat(afterRestart("fee.due(), rate()")).startsWith("(2, 2)");

    shell("sed -i s/2/3/ fees.py");

    assertThat(python("fee.due(), rate(), type(fee) is Fee").text()).isEqualTo("(3, 3, True)");
  }

  @Test
  void should_keep_code_with_old_spellings() {
    python(
        """
        import numpy as np, pandas as pd, ace_tools
        from numpy import in1d
        def grow(frame): return frame.append({'a': np.NaN}, ignore_index=True).fillna(method='pad')
        frame = grow(pd.DataFrame({'a': [1]}))
        """);

    assertThat(afterRestart("grow(frame)['a'].tolist(), in1d([1], [1]).tolist()"))
        .startsWith("([1.0, 1.0, 1.0], [True])")
        .doesNotContain("Not restored");
  }

  @Test
  void should_lose_only_what_fails_or_hangs() {
    sandbox
        .run(
            """
        import time
        shared = ['x']
        class Odd:
            def __init__(self, save, load): self.save, self.load = save, load
            def __reduce__(self):
                if self.save: time.sleep(600)
                return self.load
        hangs_saving = Odd(True, None)
        fails = [shared, Odd(False, (int, ('no number',))), 'some text']
        holds_it = [fails]
        hangs_loading = Odd(False, (time.sleep, (600,)))
        last = {'text': fails[2], 'shared': shared}
        """)
        .orThrow();

    String text = afterRestart("last, last['shared'] is shared, Odd.__name__");

    assertThat(text)
        .startsWith("({'text': 'some text', 'shared': ['x']}, True, 'Odd')")
        .contains(
            "hangs_saving (it hung while being saved)",
            "hangs_loading (it hung while being loaded)",
            "fails (ValueError",
            "holds_it (it uses something");
  }

  @Test
  void should_give_way_to_an_arriving_cell() {
    try (SandboxRegistry eager =
        registry()
            .checkpointDelay(Duration.ZERO)
            .checkpointTimeout(Duration.ofMinutes(10))
            .build()) {
      Sandbox own = eager.get(conversation);
      own.run(
              "import time\nclass Slow:\n    def __reduce__(self):\n        open('saving', 'w').close()\n        time.sleep(600)\nslow = Slow()")
          .orThrow();
      await().until(() -> !own.files().list().isEmpty());

      // Without giving way, the save would hold the kernel for its 15 s wait on the object.
      CompletableFuture<Execution> next = inBackground(() -> own.run("del slow\nSlow.__name__"));

      assertThat(next)
          .succeedsWithin(Duration.ofSeconds(10))
          .extracting(Execution::value)
          .isEqualTo(Optional.of("'Slow'"));
    }
  }

  @Test
  void should_not_kill_a_python_that_gets_no_processor_time_to_give_way_in() {
    try (SandboxRegistry eager = registry().checkpointDelay(Duration.ZERO).build()) {
      Sandbox own = eager.get(conversation);
      own.run(
              """
              import os, signal, time
              class Starved:
                  def __reduce__(self):
                      if not os.path.exists('saving'):
                          before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
                          open('saving', 'w').close()
                          time.sleep(2.5)
                          signal.pthread_sigmask(signal.SIG_SETMASK, before)
                      return int, ()
              starved = Starved()
              """)
          .orThrow();
      await().until(() -> !own.files().list().isEmpty());

      assertThat(own.run("type(starved).__name__").value()).contains("'Starved'");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void should_keep_what_the_cell_that_found_python_dead_has_bound(boolean evict) {
    sandbox.run("kept = 1; rebound = 1").orThrow();
    sandboxes.evict(conversation);
    String pid = sandbox.run("import os; print(os.getpid())").stdout().strip();
    String dead = "! grep -qs '^State:.[^Z]' /proc/%s/status".formatted(pid);
    sandbox.run(Cell.shell("kill -9 %s; until %s; do sleep 0.05; done".formatted(pid, dead)));

    sandbox.run("rebound = 2; added = 3").orThrow();
    if (evict) {
      sandboxes.evict(conversation);
    }

    assertThat(sandbox.run("kept, rebound, added").value()).contains("(1, 2, 3)");
  }

  @Test
  void should_fork_the_files_after_a_cell_has_ended_python() {
    ChatMemoryId copy = ChatMemoryId.of(UUID.randomUUID());
    sandbox.run("open('kept', 'w').close(); import os; os._exit(1)");

    sandboxes.fork(conversation, copy);

    assertThat(sandboxes.get(copy).files().list()).extracting(FileInfo::path).contains("kept");
  }

  @Test
  void should_not_send_unchanged_files_or_variables_again() {
    sandbox
        .run(
            "import os\ndata = os.urandom(3 << 20)\nopen('large', 'wb').write(data); os.mkdir('empty')")
        .orThrow();
    sandboxes.evict(conversation);
    sandbox.run(Cell.shell("echo new > small")).orThrow();
    bytesStored.set(0);

    assertThat(afterRestart("open('large', 'rb').read() == data, " + USERS_FILES))
        .startsWith("(True, ['empty', 'large', 'small'])");

    assertThat(bytesStored.get()).isBetween(1L, 10_000L);
  }

  @Test
  void should_keep_sparse_files_hard_links_and_odd_names_in_the_room_that_they_had() {
    if (enforcesLimits()) {
      use(SandboxSpec.builder().fileBytes(16 << 20));
    }
    sandbox
        .run(
            """
            import os
            with open('sparse', 'wb') as file:
                file.write(b'first'); file.seek(5 << 30); file.write(b'last'); file.truncate(6 << 30)
            del file
            data = os.urandom(5 << 20)
            open('a0', 'wb').write(data)
            for n in range(1, 6): os.link('a0', f'a{n}')
            os.makedirs('.sandbox_data/.sandbox')
            names = ['.sandboxrc', '.sandbox_data/.sandbox/a', b'caf\\xe9', 'a\\nb', 'n' * 255]
            for name in names: open(name, 'w').write('kept')
            """)
        .orThrow();
    bytesStored.set(0);

    String text =
        afterRestart(
            """
            file = open('sparse', 'rb')
            ends = file.read(6), file.seek((5 << 30) - 1) and file.read(6), file.seek(0, 2) >> 30
            print(*ends, os.stat('a5').st_nlink, open('a5', 'rb').read() == data, {open(n).read() for n in names})
            """);

    assertThat(text)
        .startsWith("b'first\\x00' b'\\x00last\\x00' 6 6 True {'kept'}")
        .doesNotContain("Missing");
    assertThat(bytesStored.get()).isLessThan(13 << 20);
  }

  @Test
  void should_restore_variables_after_the_kernel_was_killed() {
    python("saved = 1");
    afterRestart("unsaved = 2\nopen('newer', 'w').close()");

    assertThat(python("import os, signal; os.kill(os.getpid(), signal.SIGKILL)").text())
        .contains("The next call restores");

    assertThat(python("import os; saved, " + USERS_FILES).text())
        .startsWith("(1, ['newer'])")
        .contains("2 cells ran after the checkpoint", "unsaved = 2");
  }

  @Test
  void should_keep_the_saved_variables_when_the_kernel_died_between_cells() {
    python("saved = 1");
    afterRestart(
        "import os, subprocess\nsubprocess.Popen(f'until [ -e go ]; do sleep 0.05; done; kill -9 {os.getpid()}; while kill -0 {os.getpid()} 2>&-; do :; done; echo > dead', shell=True, start_new_session=True);");
    sandbox.files().write("go", "");
    await().until(() -> sandbox.files().list().size() == 2);

    assertThat(afterRestart("saved")).startsWith("1\n");
  }

  @Test
  void should_save_what_a_background_job_wrote_after_the_last_cell() {
    sandbox.run(Cell.shell("(sleep 2; echo late > result) &")).orThrow();
    sandboxes.fork(conversation, newConversation()); // This saves it as it is now.
    await().until(() -> sandbox.files().list().stream().anyMatch(file -> file.size() == 5));

    assertThat(afterRestart("open('result').read()")).startsWith("'late\\n'");
  }

  @Test
  void should_not_take_a_cancelled_restore_for_the_conversations_state() {
    sandbox
        .run(
            "import time\nclass Slow:\n    def __reduce__(self): return time.sleep, (2,)\nslow = Slow()\nkept = 1")
        .orThrow();
    sandboxes.evict(conversation);
    FutureTask<Execution> cancelled = new FutureTask<>(() -> sandbox.run("1"));
    Thread caller = new Thread(cancelled);
    caller.start();
    await().until(() -> sandboxes.find(conversation).isPresent());

    caller.interrupt();

    assertThat(cancelled)
        .failsWithin(Duration.ofSeconds(30))
        .withThrowableThat()
        .withMessageContaining("interrupted");
    assertThat(python("kept").text()).startsWith("1\n");
  }

  @Test
  void should_restore_files_when_variables_do_not_fit() {
    assumeTrue(enforcesLimits(), "This runtime has no memory limit to reach");
    sandbox
        .run("import numpy\nlarge = numpy.ones(20_000_000)\nopen('f', 'w').write('kept')")
        .orThrow();
    use(SandboxSpec.builder().memoryBytes(128L << 20));

    assertThat(afterRestart("open('f').read()"))
        .startsWith("'kept'")
        .contains("large (it does not fit in memory)", "stay saved");
  }
}
