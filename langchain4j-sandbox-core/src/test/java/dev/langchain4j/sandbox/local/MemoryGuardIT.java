package dev.langchain4j.sandbox.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Where the kernel's kill for memory would end the sandbox, the supervisor's comes first. */
class MemoryGuardIT extends ContractFixture {
  private static final String HOLD_MOST = "held = b'x' * (330 << 20)";

  @Override
  protected SandboxRuntime runtime() {
    try {
      return new GroupKillRuntime(Files.createDirectories(Path.of("target/disk").toAbsolutePath()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @BeforeEach
  void keepSomething() {
    use(SandboxSpec.builder().memoryBytes(512L << 20).fileBytes(384L << 20));
    sandbox.run("import mmap, os, time\nkept = 1\nopen('kept.txt', 'w').write('whole')").orThrow();
  }

  static Stream<Cell> hogs() {
    return Stream.of(
        Cell.shell("tail /dev/zero; echo went on"),
        Cell.shell("for i in $(seq 8); do tail /dev/zero & done; wait"),
        Cell.shell("for i in $(seq 60); do dd if=/dev/zero bs=4M | sleep 60 & done; wait"),
        Cell.shell("cat /dev/zero > fill"),
        Cell.shell("text=x; while :; do text=$text$text; done"),
        Cell.javascript("const all = []; for (;;) all.push(Buffer.alloc(50e6, 1))"),
        Cell.python("import subprocess\nsubprocess.run(['tail', '/dev/zero'])"),
        // The pool would wait for ever for a process that was killed.
        Cell.python(
            """
            import multiprocessing
            def fill(_):
                shared = mmap.mmap(-1, 1 << 30)
                while True: shared.write(b'x' * 4096)
            multiprocessing.get_context('fork').Pool(2).map(fill, range(2))
            """),
        // The first interrupt is missed, as when it reaches one of that pool's threads.
        Cell.python(
            """
            import subprocess
            try: subprocess.Popen(['tail', '/dev/zero']); time.sleep(600)
            except KeyboardInterrupt: time.sleep(600)
            """),
        // One system call, which only a kill interrupts.
        Cell.python(
            "os.fork() or mmap.mmap(-1, 1 << 30, mmap.MAP_SHARED | mmap.MAP_POPULATE)\nos.wait()"),
        // Huge pages are the fastest way to take memory.
        Cell.shell(
            """
            python -c 'import mmap
            m = mmap.mmap(-1, 1 << 30, mmap.MAP_PRIVATE); m.madvise(mmap.MADV_HUGEPAGE)
            for i in range(0, len(m), 4096): m[i] = 1'
            """));
  }

  @ParameterizedTest
  @MethodSource("hogs")
  void should_stop_a_hog_and_keep_python_even_though_that_is_larger(Cell hog) {
    sandbox.run(HOLD_MOST).orThrow();

    Execution execution = sandbox.run(hog);

    assertOutOfMemory(execution);
    assertThat(execution.text()).doesNotContain("went on");
    sandbox.run(Cell.shell("rm -f fill")).orThrow();
    assertThat(sandbox.run("kept, len(held) >> 20").text()).isEqualTo("(1, 330)");
    assertKernelKilledNothing();
  }

  @Test
  void should_let_python_get_its_memory_error_first() {
    Execution execution = sandbox.run("held = []\nwhile True: held.append(b'x' * 5_000_000)");

    assertOutOfMemory(execution);
    assertThat(execution.text()).contains("MemoryError", "Variables and files are kept");
    assertThat(sandbox.run("len(held) * 5 > 400").text()).isEqualTo("True");
    assertKernelKilledNothing();
  }

  @Test
  void should_kill_python_alone_when_nothing_else_is_to_blame() {
    sandbox.run(Cell.shell("name=stays")).orThrow();

    Execution execution = sandbox.run(HOLD_MOST + "\nopen('fill', 'wb').write(held)");

    assertOutOfMemory(execution);
    assertThat(execution.text()).contains("killed for running out of memory", "are gone");
    assertThat(sandbox.run(Cell.shell("echo $name")).text()).isEqualTo("stays");
    assertKernelKilledNothing();
  }

  @Test
  void should_kill_a_background_hog_between_cells_and_tell_the_next_one() {
    String hog = "(until [ -e go ]; do sleep 0.05; done; exec tail /dev/zero) & hog=$!\n";
    sandbox.run(Cell.shell(hog + "sleep 600 & innocent=$!")).orThrow();
    sandbox.run(Cell.shell("(while [ -e /proc/$hog ]; do sleep 0.05; done; >gone) &")).orThrow();

    sandbox.files().write("go", new byte[0]);
    await().atMost(Duration.ofSeconds(60)).until(() -> exists("gone"));

    assertThat(sandbox.run("kept").orThrow().text())
        .contains("The background process tail was killed for running out of memory", "1");
    sandbox.run(Cell.shell("kill -0 $innocent")).orThrow();
    assertKernelKilledNothing();
  }

  @Test
  void should_refuse_an_upload_that_the_memory_cannot_hold() {
    sandbox.run(HOLD_MOST).orThrow();

    assertThat(failure(Reason.DISK_FULL, () -> sandbox.files().write("big", new byte[120 << 20])))
        .contains("big");

    assertThat(sandbox.run("kept, os.listdir()").text()).isEqualTo("(1, ['kept.txt'])");
    assertKernelKilledNothing();
  }

  @Test
  void should_not_count_cached_files() {
    sandbox.run(HOLD_MOST).orThrow();

    Execution execution =
        sandbox.run(
            Cell.shell(
                """
                truncate -s 400M /mnt/disk/sparse
                for try in 1 2 3 4 5; do # The host may drop its caches at any time.
                  cat /mnt/disk/sparse >/dev/null || exit
                  sleep 0.1
                  used=$(($(cat /sys/fs/cgroup/memory.current) >> 20))
                  ((used > 480)) && break
                done
                echo $used; rm /mnt/disk/sparse
                """));

    assertThat(Integer.parseInt(execution.orThrow().text())).isGreaterThan(480);
    assertKernelKilledNothing();
  }

  @Test
  void should_not_poll_in_a_sandbox_where_nothing_runs() {
    sandbox.run(Cell.shell("true")).orThrow();
    // A thread is no reason to poll, so it can look on.
    sandbox
        .run(
            """
            import threading
            def wake_ups(): return int(open('/proc/1/status').read().split('voluntary_ctxt_switches:')[1].split()[0])
            def look():
                global quiet
                for _ in range(10):
                    before = wake_ups(); time.sleep(0.3)
                    if quiet := wake_ups() == before: break
                open('looked', 'w')
            looker = threading.Thread(target=look); looker.start()
            """)
        .orThrow();

    await().pollInterval(Duration.ofSeconds(1)).until(() -> exists("looked"));

    assertThat(sandbox.getVariable("quiet", Boolean.class)).isTrue();
  }

  private boolean exists(String path) {
    return sandbox.files().list().stream().anyMatch(file -> file.path().equals(path));
  }

  private void assertOutOfMemory(Execution execution) {
    assertThat(execution.status()).as(execution.text()).isEqualTo(Execution.Status.OUT_OF_MEMORY);
    assertThat(execution.text()).contains("ran out of memory: the limit is 512 MB");
  }

  private void assertKernelKilledNothing() {
    String look = "grep '^oom_kill ' " + GroupKillRuntime.EVENTS + "; cat kept.txt";
    assertThat(sandbox.run(Cell.shell(look)).text()).isEqualTo("oom_kill 0\nwhole");
  }
}
