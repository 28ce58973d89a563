package dev.langchain4j.sandbox.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.docker.DockerRuntime;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Saving and restoring a dataframe, against plain pickle and a raw transfer, in a 128 MB heap. */
public final class CheckpointBenchmark {
  private static final int HEAP_MEGABYTES = 128;
  private static final int ROUNDS = 5;
  private static final List<Integer> MEGABYTES = List.of(0, 20, 200);
  private static final String FRAME =
      "import pickle, numpy, pandas\ndf = pandas.DataFrame(numpy.random.rand(megabytes * 12_500, 10))";

  /** The times for one size. */
  private record Times(Samples save, Samples restore, Samples plainSave, Samples plainRestore) {
    Times() {
      this(new Samples(), new Samples(), new Samples(), new Samples());
    }
  }

  private CheckpointBenchmark() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Heap.limit(HEAP_MEGABYTES, CheckpointBenchmark.class);
    Path folder = Files.createTempDirectory("checkpoint-benchmark");
    Map<Integer, Times> times = new TreeMap<>();
    try (SandboxRegistry registry =
        SandboxRegistry.builder()
            .runtime(DockerRuntime.create())
            .application("benchmark")
            .store(SandboxStore.inFolder(folder))
            .checkpointDelay(Duration.ofHours(1))
            .build()) {
      for (int round = 0; round < ROUNDS; round++) {
        for (int size : MEGABYTES) {
          Times these = times.computeIfAbsent(size, key -> new Times());
          checkpoint(registry, size, these);
          plain(registry, size, these, folder.resolve("plain"));
        }
      }
    } finally {
      Folders.delete(folder);
    }
    print("save", times, Times::save, Times::plainSave);
    print("restore", times, Times::restore, Times::plainRestore);
  }

  private static void checkpoint(SandboxRegistry registry, int size, Times times) {
    ChatMemoryId id = ChatMemoryId.of(UUID.randomUUID());
    Sandbox sandbox = registry.get(id);
    sandbox.setVariable("megabytes", size);
    sandbox.run(FRAME).orThrow();
    times.save.time(() -> registry.evict(id));
    times.restore.time(() -> sandbox.run("assert len(df) == megabytes * 12_500").orThrow());
    registry.delete(id);
  }

  private static void plain(SandboxRegistry registry, int size, Times times, Path folder) {
    try (Sandbox first = registry.open();
        Sandbox second = registry.open()) {
      first.setVariable("megabytes", size);
      first.run(FRAME).orThrow();
      times.plainSave.time(
          () -> {
            first.run("with open('df', 'wb') as file: pickle.dump(df, file, 5)").orThrow();
            first.files().download("df", folder);
            first.close();
          });
      times.plainRestore.time(
          () -> {
            second.files().upload(folder.resolve("df"));
            second.run("import pickle\ndf = pickle.load(open('df', 'rb'))").orThrow();
          });
    }
  }

  /** Takes off the time for an empty dataframe, which is that of starting, importing and ending. */
  private static void print(
      String step,
      Map<Integer, Times> times,
      Function<Times, Samples> ours,
      Function<Times, Samples> plain) {
    BiFunction<Function<Times, Samples>, Integer, Double> net =
        (side, size) ->
            side.apply(requireNonNull(times.get(size))).median()
                - side.apply(requireNonNull(times.get(0))).median();
    System.out.printf(
        Locale.ROOT,
        "%-7s 200 MB: %.0f ms, plain %.0f ms, ratio %.2f; 20 MB: %.0f ms, so 200 MB takes %.1f times as long%n",
        step,
        net.apply(ours, 200),
        net.apply(plain, 200),
        net.apply(ours, 200) / net.apply(plain, 200),
        net.apply(ours, 20),
        net.apply(ours, 200) / net.apply(ours, 20));
  }
}
