package dev.langchain4j.sandbox.benchmarks.soak;

import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.HUNG_CALLS;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.LEFTOVER_CONTAINERS;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.LEFTOVER_DESCRIPTORS;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.LEFTOVER_THREADS;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.UNANNOUNCED_LOSSES;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.WRONG_ANSWERS;

import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.benchmarks.Heap;
import dev.langchain4j.sandbox.benchmarks.ToolCalls;
import dev.langchain4j.sandbox.docker.DockerRuntime;
import dev.langchain4j.sandbox.store.JournalStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** The part of scripts/soak that has no store. */
public final class Soak {
  private static final int CONVERSATIONS = 200;
  private static final int CAPACITY = 32;
  private static final int WARM_POOL = 2;
  private static final int HEAP_SAMPLES = 40;

  /** Small enough to be full before the heap's trend is taken. */
  private static final long JOURNAL_BYTES = 1 << 20;

  private final Findings findings = new Findings(System.out);
  private final HeapTrend heap = new HeapTrend();
  private final AtomicInteger starts = new AtomicInteger();
  private final Random random = new Random();
  private final PrivateEngine engine;
  private final FaultInjector faults;
  private final int cellsEach;

  private Soak(PrivateEngine engine, int cellsEach) {
    this.engine = engine;
    this.faults = new FaultInjector(engine, random);
    this.cellsEach = cellsEach;
  }

  /** Takes the path of scripts/engine, the engine's folder and the cells for each conversation. */
  public static void main(String[] arguments) throws InterruptedException, ExecutionException {
    PrivateEngine engine = new PrivateEngine(Path.of(arguments[0]), Path.of(arguments[1]));
    // Each fault is logged with its stack, which would bury the report.
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.logFile", engine.log().toString());
    System.exit(new Soak(engine, Integer.parseInt(arguments[2])).run() ? 0 : 1);
  }

  private boolean run() throws InterruptedException, ExecutionException {
    // The JDK keeps a few descriptors from its first use of sockets and random numbers.
    registry().close();
    LeakDetector leaks = new LeakDetector();
    long start = System.nanoTime();
    try (SandboxRegistry registry = registry();
        LoadGenerator load =
            new LoadGenerator(
                new ToolCalls(registry), conversations(), cellsEach, findings, random)) {
      disturb(load);
      System.out.printf(
          "%s conversations, %s cells answered and %s sandboxes started in %s s%n",
          CONVERSATIONS,
          load.answers(),
          starts,
          Duration.ofNanos(System.nanoTime() - start).toSeconds());
      System.out.println("faults: " + faults);
      load.events().forEach((event, count) -> System.out.println(event + ": " + count));
    }
    LeakDetector.leftoverContainers(engine).forEach(one -> findings.add(LEFTOVER_CONTAINERS, one));
    leaks.leftoverThreads().forEach(one -> findings.add(LEFTOVER_THREADS, one));
    leaks.leftoverDescriptors().forEach(one -> findings.add(LEFTOVER_DESCRIPTORS, one));
    findings.printCounts(
        WRONG_ANSWERS,
        UNANNOUNCED_LOSSES,
        HUNG_CALLS,
        LEFTOVER_CONTAINERS,
        LEFTOVER_THREADS,
        LEFTOVER_DESCRIPTORS);
    System.out.println("heap: " + heap);
    if (!faults.causedEveryKind()) {
      System.out.println("A kind of fault never happened, so this run shows too little.");
    }
    return findings.isEmpty() && heap.isFlat() && faults.causedEveryKind();
  }

  private void disturb(LoadGenerator load) throws InterruptedException, ExecutionException {
    int cellsPerSample = CONVERSATIONS * cellsEach / HEAP_SAMPLES;
    int nextFault = FaultInjector.CELLS_BETWEEN;
    int nextSample = cellsPerSample;
    Future<Void> done = load.start();
    while (!done.isDone()) {
      if (load.answers() >= nextSample) {
        heap.add(Heap.liveBytes());
        nextSample += cellsPerSample;
      } else if (load.answers() >= nextFault) {
        faults.causeNext();
        nextFault += FaultInjector.CELLS_BETWEEN;
      } else {
        Thread.sleep(20);
      }
    }
    done.get();
  }

  private List<Conversation> conversations() {
    return IntStream.range(0, CONVERSATIONS)
        .mapToObj(i -> new Conversation("user-" + i, UUID.randomUUID().toString(), findings))
        .toList();
  }

  private SandboxRegistry registry() {
    return SandboxRegistry.builder()
        .runtime(DockerRuntime.builder().image(PrivateEngine.IMAGE).build())
        .application("soak")
        .maxSandboxes(CAPACITY)
        .evictionProtection(Duration.ZERO)
        .warmPool(WARM_POOL)
        .journalStore(JournalStore.inMemory(JOURNAL_BYTES))
        .listener(
            new SandboxListener() {
              @Override
              public void onStart(SandboxInfo sandbox, Duration wait) {
                starts.incrementAndGet();
              }
            })
        .build();
  }
}
