package dev.langchain4j.sandbox.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.Usage;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;

/**
 * The lock-down, the limits and the clean-up after a killed JVM, as {@code scripts/check-vm} runs
 * them on cgroup v2.
 *
 * <p>The machine is emulated, so starting a sandbox and filling memory are slow. The tests share
 * one small sandbox. The lock-down tests are inherited, and each limit is reached once, after them.
 */
@Tag(Tiers.OTHER_ACCESS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Timeout(1200)
public abstract class VirtualMachineContract extends IsolationContract {
  private static final int LATER = Order.DEFAULT + 1;
  private static final ChatMemoryId SHARED = ChatMemoryId.of("shared@example.com");

  protected abstract VirtualMachine machine();

  /** Asserts that the runtime has nothing more of an application, beyond processes and cgroups. */
  protected void assertNothingKeptOf(String application) {}

  @Override
  protected SandboxRegistry.Builder registry() {
    return super.registry().startTimeout(VirtualMachine.TIMEOUT);
  }

  @Override
  protected void use(SandboxSpec.Builder spec) {
    super.use(spec.timeout(VirtualMachine.TIMEOUT));
  }

  @BeforeEach
  void shareOneSandbox() {
    conversation = SHARED;
    use(SandboxSpec.builder().memoryBytes(192 << 20).fileBytes(16 << 20).processes(32));
    sandbox = sandboxes.get(conversation);
  }

  @Test
  @Tag(Tiers.ALWAYS)
  void should_declare_every_limit_enforced() {
    assertThat(sandboxes.capabilities().unenforced()).isEmpty();
  }

  @Test
  @Tag(Tiers.ALWAYS)
  void should_read_its_usage_from_its_cgroup() {
    Usage usage = sandbox.run("len(b'x' * (40 << 20))").orThrow().usage();

    assertThat(usage.cpuTime().orElseThrow()).isPositive();
    assertThat(usage.peakMemoryBytes().orElseThrow()).isBetween(40L << 20, 192L << 20);
  }

  @Test
  @Tag(Tiers.ALWAYS)
  @Override
  void should_hold_a_cell_to_its_share_of_the_processor() {
    conversation = newConversation();
    sandbox = sandboxes.get(conversation);

    super.should_hold_a_cell_to_its_share_of_the_processor();
  }

  @Test
  @Tag(Tiers.ALWAYS)
  @Order(LATER)
  void should_stop_python_at_the_memory_limit_and_keep_its_variables() {
    CodeResult result = python("held = []\nwhile True: held.append(b'x' * 5_000_000)");

    assertThat(statusOf(result)).as(result.text()).isEqualTo(Execution.Status.OUT_OF_MEMORY);
    assertThat(result.text()).contains("MemoryError", "192 MB");
    assertThat(python("count = len(held)\ndel held\ncount > 15").text()).isEqualTo("True");
  }

  @Test
  @Tag(Tiers.ALWAYS)
  @Order(LATER)
  void should_kill_only_the_process_that_passes_the_memory_limit() {
    python("kept = 1\nopen('kept.txt', 'w').write('whole')");

    // Shared memory is not held by RLIMIT_DATA. The machine has room for all of this.
    CodeResult result =
        python(
            "import mmap\nm = mmap.mmap(-1, 400 << 20)\nfor _ in range(400): m.write(b'x' * (1 << 20))");

    assertThat(statusOf(result)).as(result.text()).isEqualTo(Execution.Status.OUT_OF_MEMORY);
    assertThat(result.text()).contains("ran out of memory", "are gone");
    assertThat(python("open('kept.txt').read()").text()).isEqualTo("'whole'");
  }

  @Test
  @Tag(Tiers.ALWAYS)
  @Order(LATER)
  void should_refuse_threads_beyond_the_process_limit() {
    // The supervisor counts processes too, but only the kernel counts threads.
    sandbox
        .run(
            """
            import threading
            threading.stack_size(256 << 10)
            release, threads = threading.Event(), []
            try:
                while len(threads) < 64:
                    thread = threading.Thread(target=release.wait)
                    thread.start()
                    threads.append(thread)
            except RuntimeError:
                pass
            release.set()
            for thread in threads: thread.join()
            started = len(threads)
            """)
        .orThrow();

    assertThat(sandbox.getVariable("started", Integer.class)).isBetween(20, 31);
  }

  @Test
  @Tag(Tiers.ALWAYS)
  @Order(LATER)
  void should_refuse_bytes_beyond_the_room_for_files() {
    CodeResult result = shell("for d in /tmp /dev/shm .; do head -c 20M /dev/zero > $d/fill; done");

    assertThat(result.text()).contains("No space left on device", "Disk full");
    failure(Reason.DISK_FULL, () -> sandbox.files().write("more", new byte[1 << 20]));
    assertThat(
            python(
                    "import os\n[round(os.path.getsize(d + '/fill') / 2 ** 20) for d in ('.', '/tmp', '/dev/shm')]")
                .text())
        .isEqualTo("[12, 3, 1]");
    sandbox.run(Cell.shell("rm fill /tmp/fill /dev/shm/fill")).orThrow();
  }

  @Test
  @Tag(Tiers.ALWAYS)
  void should_leave_nothing_when_its_jvm_is_killed() throws IOException, InterruptedException {
    String application = "killed-" + UUID.randomUUID();
    Process jvm = OtherJvm.start(Victim.class, getClass().getName(), application);
    String cgroup;
    try {
      assertThat(jvm.inputReader(UTF_8).lines().anyMatch("busy"::equals)).isTrue();
      cgroup = machine().cgroupOf(machine().pidOf("stray-" + application + " 987"));
      sandboxes.sweep();
      assertThat(machine().processesIn(cgroup)).hasSizeGreaterThanOrEqualTo(3);
    } finally {
      jvm.destroyForcibly().waitFor();
    }

    // Far less than the cell's time limit, so that only the JVM's end can have stopped it.
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(machine().processesIn(cgroup)).isEmpty());
    sandboxes.sweep();

    await().untilAsserted(() -> assertThat(machine().exists(cgroup)).isFalse());
    assertNothingKeptOf(application);
  }

  /** A JVM to kill. It prints a line once its sandbox has a stray child and a stubborn cell. */
  static final class Victim {
    private Victim() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
      Constructor<?> suite = Class.forName(arguments[0]).getDeclaredConstructor();
      suite.setAccessible(true);
      SandboxRegistry sandboxes =
          ((VirtualMachineContract) suite.newInstance())
              .registry()
              .application(arguments[1])
              .build();
      Sandbox sandbox = sandboxes.open();
      String stubborn =
          """
          import signal, subprocess, time
          subprocess.Popen(["stray-%s", "987"], executable="sleep", start_new_session=True)
          signal.signal(signal.SIGINT, signal.SIG_IGN)
          print("busy")
          time.sleep(987)
          """
              .formatted(arguments[1]);
      var cell = begin(sandbox, Cell.python(stubborn).withTimeout(Duration.ofMinutes(15)));
      System.out.println("busy");
      cell.join();
    }
  }
}
