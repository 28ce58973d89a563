package dev.langchain4j.sandbox.benchmarks;

import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.docker.DockerRuntime;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.File;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * A warm cell with a folder store, against the same in the release or another commit. Each side has
 * a class loader of its own, and they take turns.
 */
public final class ReleaseBenchmark {
  private static final int CELLS_A_TURN = 20;
  private static final int WARM_UP_TURNS = 300;
  private static final int TURNS = 200;

  private ReleaseBenchmark() {}

  /** One conversation. It is loaded once for each side, so only the JDK's types stand for it. */
  public static final class WarmCell implements Runnable, AutoCloseable {
    private final SandboxRegistry registry;
    private final ToolCalls tool;

    public WarmCell(Path store) {
      registry =
          SandboxRegistry.builder()
              .runtime(DockerRuntime.builder().image("python:3.13-slim").build())
              .application("benchmark")
              .store(SandboxStore.inFolder(store))
              .build();
      tool = new ToolCalls(registry);
    }

    @Override
    public void run() {
      String answer = tool.runPython("warm", "6 * 7").text();
      if (!answer.equals("42")) {
        throw new IllegalStateException("The cell answered " + answer);
      }
    }

    @Override
    public void close() {
      registry.close();
    }
  }

  /**
   * Takes the class path of the other commit's benchmarks, a folder for the two stores, that
   * commit's name and the highest ratio that passes.
   */
  public static void main(String[] arguments) throws Exception {
    double target = Double.parseDouble(arguments[3]);
    Samples ours = new Samples();
    Samples released = new Samples();
    try (AutoCloseable checkout =
            load(System.getProperty("java.class.path"), Path.of(arguments[1], "checkout"));
        AutoCloseable release = load(arguments[0], Path.of(arguments[1], "release"))) {
      for (int turn = -WARM_UP_TURNS; turn < TURNS; turn++) {
        takeTurn((Runnable) checkout, turn < 0 ? new Samples() : ours);
        takeTurn((Runnable) release, turn < 0 ? new Samples() : released);
      }
    }
    double ratio = ours.median() / released.median();
    System.out.printf(
        Locale.ROOT,
        "A warm cell with a folder store, median (p99): %.3f ms (%.2f), and in %s %.3f ms"
            + " (%.2f). Ratio %.2f, target %.2f: %s%n",
        ours.median(),
        ours.p99(),
        arguments[2],
        released.median(),
        released.p99(),
        ratio,
        target,
        ratio <= target ? "met" : "missed");
    System.exit(ratio <= target ? 0 : 1);
  }

  private static void takeTurn(Runnable cell, Samples samples) {
    for (int i = 0; i < CELLS_A_TURN; i++) {
      samples.time(cell);
    }
  }

  private static AutoCloseable load(String classPath, Path store)
      throws MalformedURLException, ReflectiveOperationException {
    List<URL> entries = new ArrayList<>();
    entries.add(WarmCell.class.getProtectionDomain().getCodeSource().getLocation());
    for (String entry : classPath.split(File.pathSeparator, -1)) {
      entries.add(Path.of(entry).toUri().toURL());
    }
    ClassLoader loader =
        new URLClassLoader(entries.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    // Libraries find their services through it, and a side's threads inherit it.
    Thread.currentThread().setContextClassLoader(loader);
    return (AutoCloseable)
        loader.loadClass(WarmCell.class.getName()).getConstructor(Path.class).newInstance(store);
  }
}
