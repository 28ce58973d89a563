package dev.langchain4j.sandbox.docker;

import static dev.langchain4j.sandbox.contract.UsageEvents.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.Usage;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.contract.UsageEvents;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.assertj.core.data.Percentage;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Holds what is reported against the container's control group, as its host sees that. */
class UsageIT extends ContractFixture {
  private static final Percentage TOLERANCE = withinPercentage(10);
  private static final long ARRAY_BYTES = 500_000_000;
  private static final long WORK_NANOS = 500_000_000;
  private static final String HELPERS =
      """
      import os, signal, threading, time
      def burn(seconds=0.5):
          end = time.process_time() + seconds
          while time.process_time() < end: pass
      def fork():
          if not os.fork():
              burn(0.25)
              os._exit(0)
      """;

  private final String application = TestEngine.uniqueName();
  private final UsageEvents events = new UsageEvents();
  private String container;
  private List<String> memberships;

  @Override
  protected SandboxRuntime runtime() {
    TestEngine.needOnThisMachine();
    return TestEngine.runtime().build();
  }

  @Override
  protected SandboxRegistry.Builder registry() {
    return super.registry().application(application).listener(events);
  }

  @BeforeEach
  void findTheControlGroup() throws IOException {
    sandbox.run(HELPERS).orThrow();
    container = TestEngine.onlyContainerOf(application);
    Long pid =
        TestEngine.call(c -> c.inspectContainerCmd(container).exec()).getState().getPidLong();
    memberships = Files.readAllLines(Path.of("/proc/" + pid + "/cgroup"));
  }

  @Test
  void should_report_the_cpu_time_of_busy_sleeping_and_forked_work() throws IOException {
    assertThat(checkedCpuNanos(Cell.python("burn()"))).isGreaterThan(WORK_NANOS);
    assertThat(checkedCpuNanos(Cell.python("time.sleep(3)"))).isLessThan(WORK_NANOS);
    assertThat(checkedCpuNanos(Cell.python("fork(); fork(); os.wait(); os.wait()")))
        .isGreaterThan(WORK_NANOS);
    // Their time reaches no parent, so only the control group knows of it.
    String unwaited =
        """
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        reading, writing = os.pipe()
        fork(); fork()
        os.close(writing)
        os.read(reading, 1)
        """;
    assertThat(checkedCpuNanos(Cell.python(unwaited))).isGreaterThan(WORK_NANOS);
  }

  @Test
  void should_count_background_work_in_the_totals_and_not_in_the_next_cell() throws IOException {
    long before = cpuNanos(listed().usage());
    String job = "threading.Thread(target=lambda: (burn(1), open('done', 'w').close())).start()";
    sandbox.run(job).orThrow();
    await().atMost(PATIENCE).until(() -> !sandbox.files().list().isEmpty());

    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> assertThat(cpuNanos(listed().usage())).isCloseTo(hostCpuNanos(), TOLERANCE));
    assertThat(cpuNanos(listed().usage()) - before).isGreaterThan(WORK_NANOS);
    assertThat(cpuNanos(sandbox.run("1").usage())).isLessThan(WORK_NANOS / 10);
    String id = listed().id();
    long counted = hostCpuNanos();
    sandboxes.evict(conversation);
    assertThat(cpuNanos(events.awaitEnd(id))).isCloseTo(counted, TOLERANCE);
  }

  @Test
  void should_report_each_cells_own_peak() throws IOException {
    sandbox.run("import numpy").orThrow();
    long base = peak(sandbox.run("1"));

    long first = peak(sandbox.run("numpy.ones(500_000_000, 'uint8').size"));
    long counted = hostPeakBytes();
    long small = peak(sandbox.run("1"));
    sandbox.run("numpy.ones(700_000_000, 'uint8').size").orThrow();
    String child = "python -c \"import numpy; numpy.ones(500_000_000, 'uint8').sum()\"";
    long belowTheHighest = peak(sandbox.run(Cell.shell(child)));

    assertThat(first).isCloseTo(counted, TOLERANCE);
    assertThat(first - base).isCloseTo(ARRAY_BYTES, TOLERANCE);
    assertThat(small).isLessThan(base + ARRAY_BYTES / 10);
    assertThat(belowTheHighest - base).isCloseTo(ARRAY_BYTES, TOLERANCE);
    assertThat(listed().usage().peakMemoryBytes()).hasValue(hostPeakBytes());
  }

  @Test
  void should_end_a_killed_sandbox_with_what_its_last_cell_had_used() {
    SandboxInfo before = listed();
    long wanted = cpuNanos(before.usage()) + WORK_NANOS;
    CompletableFuture<Execution> running = begin(sandbox, Cell.python("print(1)\nburn(600)"));
    await().atMost(PATIENCE).until(() -> cpuNanos(listed().usage()) > wanted);

    TestEngine.remove(container);

    assertThat(running.join().status()).isEqualTo(Execution.Status.LOST);
    assertThat(running.join().usage()).isEqualTo(Usage.unknown());
    assertThat(cpuNanos(events.awaitEnd(before.id()))).isGreaterThan(wanted);
  }

  /** Runs the cell, and returns its CPU time once that has been found to match the host's count. */
  private long checkedCpuNanos(Cell cell) throws IOException {
    long before = hostCpuNanos();
    long reported = cpuNanos(sandbox.run(cell).orThrow().usage());
    assertThat(reported).as(cell.code()).isCloseTo(hostCpuNanos() - before, TOLERANCE);
    return reported;
  }

  private SandboxInfo listed() {
    return sandboxes.list().get(0);
  }

  private static long cpuNanos(Usage usage) {
    return usage.cpuTime().orElseThrow().toNanos();
  }

  private static long peak(Execution execution) {
    return execution.orThrow().usage().peakMemoryBytes().orElseThrow();
  }

  private long hostCpuNanos() throws IOException {
    return isUnified() ? 1000 * counter("", "cpu.stat") : counter("cpuacct", "cpuacct.usage");
  }

  private long hostPeakBytes() throws IOException {
    return isUnified()
        ? counter("", "memory.peak")
        : counter("memory", "memory.max_usage_in_bytes");
  }

  private boolean isUnified() {
    return memberships.size() == 1;
  }

  /** The number on the file's first line. Version 2's one hierarchy has no controller's name. */
  private long counter(String controller, String file) throws IOException {
    String group =
        memberships.stream()
            .map(line -> line.split(":", 3))
            .filter(fields -> Stream.of(fields[1].split(",")).anyMatch(controller::equals))
            .findFirst()
            .orElseThrow()[2];
    String line = Files.readAllLines(Path.of("/sys/fs/cgroup", controller, group, file)).get(0);
    return Long.parseLong(line.replaceAll("\\D", ""));
  }
}
