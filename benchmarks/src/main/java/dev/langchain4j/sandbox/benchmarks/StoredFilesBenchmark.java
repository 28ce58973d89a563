package dev.langchain4j.sandbox.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.docker.DockerRuntime;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * How saving, restoring and downloading grow with the number of files: 500 against 5,000, or with
 * {@code --full} 5,000 against 50,000.
 */
public final class StoredFilesBenchmark {
  private static final int ROUNDS = 3;
  private static final int FILE_BYTES = 1000;

  /** Every eleventh file is also read by a call of its own. An odd step meets both saves. */
  private static final int READ_STEP = 11;

  /** The times for one number of files. */
  private record Times(int files, Samples save, Samples restore, Samples download, Samples read) {
    Times(int files) {
      this(files, new Samples(), new Samples(), new Samples(), new Samples());
    }
  }

  private StoredFilesBenchmark() {}

  public static void main(String[] arguments) throws IOException {
    boolean full = List.of(arguments).equals(List.of("--full"));
    if (!full && arguments.length > 0) {
      throw new IllegalArgumentException("The only option of stored-files is --full");
    }
    Times none = new Times(0);
    Times few = new Times(full ? 5_000 : 500);
    Times many = new Times(10 * few.files);
    Path folder = Files.createTempDirectory("stored-files-benchmark");
    try (SandboxRegistry registry =
        SandboxRegistry.builder()
            .runtime(DockerRuntime.create())
            .application("benchmark")
            .spec(SandboxSpec.builder().memoryBytes(2L << 30).fileBytes(1L << 30).build())
            .store(SandboxStore.inFolder(folder.resolve("store")))
            .checkpointDelay(Duration.ofHours(1))
            .build()) {
      measure(registry, new Times(few.files), folder); // Warms the JVM up.
      for (int round = 0; round < ROUNDS; round++) {
        Stream.of(none, few, many).forEach(times -> measure(registry, times, folder));
      }
    } finally {
      Folders.delete(folder);
    }
    print("save", Times::save, none, few, many);
    print("restore", Times::restore, none, few, many);
    print("download", Times::download, none, few, many);
    print("read", Times::read, none, few, many);
  }

  /** Two saves write files that alternate by name, so that neighbours are in different chunks. */
  private static void measure(SandboxRegistry registry, Times times, Path folder) {
    ChatMemoryId id = ChatMemoryId.of(UUID.randomUUID());
    Sandbox sandbox = registry.get(id);
    Samples halves = new Samples();
    for (int first = 0; first < 2; first++) {
      sandbox
          .run(
              String.format(
                  Locale.ROOT,
                  "for n in range(%d, %d, 2): open(f'{n:06}', 'w').write(f'{n:06}'.ljust(%d))",
                  first,
                  times.files,
                  FILE_BYTES))
          .orThrow();
      halves.time(() -> registry.evict(id));
    }
    times.save.add(halves.count() * halves.median());
    Path copy = folder.resolve("download");
    times.download.time(() -> sandbox.files().download(".", copy));
    times.read.time(
        () -> {
          for (int n = 0; n < times.files; n += READ_STEP) {
            String name = String.format(Locale.ROOT, "%06d", n);
            if (!new String(sandbox.files().read(name), US_ASCII).strip().equals(name)) {
              throw new IllegalStateException("The stored file " + name + " is wrong");
            }
          }
        });
    times.restore.time(() -> sandbox.run("import os").orThrow());
    sandbox
        .run("assert sum(open(n).read().strip() == n for n in os.listdir()) == " + times.files)
        .orThrow();
    registry.delete(id);
    Folders.delete(copy);
  }

  /** The net ratio takes off the time with no files, which is that of starting and ending. */
  private static void print(
      String name, Function<Times, Samples> step, Times none, Times few, Times many) {
    double base = step.apply(none).median();
    double small = step.apply(few).median();
    double large = step.apply(many).median();
    System.out.printf(
        Locale.ROOT,
        "%-9s no files %.0f ms; %,d files %.0f ms; %,d files %.0f ms; ratio %.1f, net %.1f%n",
        name,
        base,
        few.files,
        small,
        many.files,
        large,
        large / small,
        (large - base) / (small - base));
  }
}
