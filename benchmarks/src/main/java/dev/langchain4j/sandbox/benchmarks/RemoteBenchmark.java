package dev.langchain4j.sandbox.benchmarks;

import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.docker.DockerRuntime;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Random;
import java.util.UUID;

/** An upload to an engine behind TLS, against {@code docker exec -i ... cat} to the same one. */
public final class RemoteBenchmark {
  private static final int MEGABYTES = 100;
  private static final int WARM_UP_TURNS = 2;
  private static final int TURNS = 9;

  /** The least share of the baseline's throughput. */
  private static final double TARGET = 0.6;

  private static final String DIGEST =
      """
      import hashlib, os
      print(hashlib.sha256(open('copy', 'rb').read()).hexdigest())
      os.remove('copy')
      """;

  private final Samples ours = new Samples();
  private final Samples baseline = new Samples();

  private RemoteBenchmark() {}

  public static void main(String[] arguments) throws IOException, NoSuchAlgorithmException {
    if (!System.getenv().getOrDefault("DOCKER_HOST", "").startsWith("tcp://")
        || System.getenv().getOrDefault("DOCKER_TLS_VERIFY", "").isEmpty()) {
      throw new IllegalStateException("DOCKER_HOST must be behind TLS. Use scripts/bench remote");
    }
    byte[] bytes = new byte[MEGABYTES * 1_000_000];
    new Random(0).nextBytes(bytes);
    String digest = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
    Path source = Files.createTempFile("bench", ".bin");
    RemoteBenchmark benchmark = new RemoteBenchmark();
    try {
      benchmark.measure(Files.write(source, bytes), digest);
    } finally {
      Files.delete(source);
    }
    System.exit(benchmark.report() ? 0 : 1);
  }

  private void measure(Path source, String digest) {
    try (SandboxRegistry registry =
            SandboxRegistry.builder()
                .runtime(DockerRuntime.builder().image("python:3.13-slim").build())
                .application("bench-" + UUID.randomUUID())
                .build();
        Sandbox sandbox = registry.open()) {
      sandbox.run("pass").orThrow();
      String name = "name=" + registry.list().get(0).id();
      String container = Command.run("docker", "ps", "-q", "--filter", name).orThrow().strip();
      ProcessBuilder cat =
          new ProcessBuilder("docker", "exec", "-i", container, "sh", "-c", "cat >/workspace/copy")
              .redirectInput(source.toFile());
      for (int turn = -WARM_UP_TURNS; turn < TURNS; turn++) {
        (turn < 0 ? new Samples() : ours).time(() -> sandbox.files().upload(source, "copy"));
        checkAndDelete(sandbox, digest);
        (turn < 0 ? new Samples() : baseline).time(() -> Command.run(cat).orThrow());
        checkAndDelete(sandbox, digest);
      }
    }
  }

  private static void checkAndDelete(Sandbox sandbox, String digest) {
    if (!sandbox.run(DIGEST).orThrow().stdout().strip().equals(digest)) {
      throw new IllegalStateException("The file arrived changed");
    }
  }

  /** Returns whether the target was met. */
  private boolean report() {
    double ratio = baseline.median() / ours.median();
    System.out.printf(
        Locale.ROOT,
        "%d MB up over TLS: %.0f MB/s, and docker exec -i cat %.0f MB/s. Ratio %.2f, target %.1f: %s%n",
        MEGABYTES,
        MEGABYTES * 1000 / ours.median(),
        MEGABYTES * 1000 / baseline.median(),
        ratio,
        TARGET,
        ratio >= TARGET ? "met" : "missed");
    return ratio >= TARGET;
  }
}
