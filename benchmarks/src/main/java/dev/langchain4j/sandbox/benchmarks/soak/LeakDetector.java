package dev.langchain4j.sandbox.benchmarks.soak;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds containers, and the threads and descriptors that did not exist at its creation. */
final class LeakDetector {
  private static final int SETTLING_SECONDS = 10;

  /** The JDK starts these on first use, and shares them. */
  private static final Pattern JDK_THREAD =
      Pattern.compile(
          "process reaper.*|CompletableFutureDelayScheduler|ForkJoinPool\\.commonPool.*|Attach Listener");

  private final Set<Thread> oldThreads = Thread.getAllStackTraces().keySet();
  private final List<String> oldDescriptors = descriptors();

  static List<String> leftoverContainers(PrivateEngine engine) throws InterruptedException {
    return settled(engine::allContainers);
  }

  List<String> leftoverThreads() throws InterruptedException {
    return settled(this::newThreads);
  }

  List<String> leftoverDescriptors() throws InterruptedException {
    return settled(this::newDescriptors);
  }

  /** Repeats the search for a while, since what it finds may be closing already. */
  private static List<String> settled(Supplier<List<String>> search) throws InterruptedException {
    long start = System.nanoTime();
    List<String> found = search.get();
    while (!found.isEmpty() && System.nanoTime() - start < SECONDS.toNanos(SETTLING_SECONDS)) {
      Thread.sleep(200);
      found = search.get();
    }
    return found;
  }

  private List<String> newThreads() {
    return Thread.getAllStackTraces().entrySet().stream()
        .filter(thread -> !oldThreads.contains(thread.getKey()))
        .filter(thread -> !JDK_THREAD.matcher(thread.getKey().getName()).matches())
        .map(thread -> thread.getKey().getName() + " at " + List.of(thread.getValue()))
        .toList();
  }

  private List<String> newDescriptors() {
    List<String> open = descriptors();
    oldDescriptors.forEach(open::remove);
    // The class loader opens a jar when it first needs it.
    open.removeIf(target -> target.endsWith(".jar"));
    return open;
  }

  private static List<String> descriptors() {
    List<String> targets = new ArrayList<>();
    try (Stream<Path> links = Files.list(Path.of("/proc/self/fd"))) {
      for (Path link : links.toList()) {
        try {
          targets.add(Files.readSymbolicLink(link).toString());
        } catch (NoSuchFileException ignored) {
          // It was closed meanwhile.
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return targets;
  }
}
