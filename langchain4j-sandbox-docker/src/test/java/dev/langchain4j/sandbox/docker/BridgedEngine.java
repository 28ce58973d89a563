package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A private engine that builds on a bridge, as a user's does. Its machine is a network namespace
 * with no way out, so to this JVM it is a remote engine. Its only image holds little but bash.
 */
final class BridgedEngine implements AutoCloseable {
  /** The engine's machine as its containers see it, which is also their name server. */
  static final String GATEWAY = "10.213.0.1";

  private static final String START =
      """
      ip link set lo up
      echo {} >daemon.json
      exec dockerd --config-file daemon.json --host "unix://$PWD/d.sock" --pidfile "$PWD/pid" \
        --data-root "$PWD/data" --exec-root "$PWD/run" --storage-driver vfs --iptables=false \
        --bip GATEWAY/24 --dns GATEWAY
      """
          .replace("GATEWAY", GATEWAY);

  private static final String IMPORT_IMAGE =
      """
      mkdir -p root/bin
      for program in bash timeout base64; do
        path=$(command -v $program)
        cp "$path" root/bin/
        ldd "$path" | grep -o '/[^ ]*' | xargs cp --dereference --parents --target-directory root
      done
      ln -s bash root/bin/sh
      tar -C root -c . | docker --host "unix://$PWD/d.sock" import - "$0"
      """;

  private final Path folder;
  private final Process namespace;

  BridgedEngine(Path folder) throws Exception {
    TestEngine.need(
        System.getProperty("user.name").equals("root")
            && Files.exists(Path.of("/usr/sbin/dockerd")),
        "a private engine needs root and Debian's dockerd");
    this.folder = folder;
    // All that the engine starts and mounts ends with this process.
    namespace =
        new ProcessBuilder(
                "unshare", "--net", "--pid", "--mount-proc", "--kill-child", "sh", "-ec", START)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log").toFile())
            .start();
    try {
      await()
          .atMost(2, MINUTES)
          .until(() -> log().contains("API listen on") || !namespace.isAlive());
      assertThat(namespace.isAlive()).as(log()).isTrue();
      onItsMachine("sh", "-ec", IMPORT_IMAGE, SandboxImage.BASE);
    } catch (Exception | AssertionError e) {
      close();
      throw e;
    }
  }

  private String log() throws IOException {
    return Files.readString(folder.resolve("log"));
  }

  String address() {
    return "unix://" + folder.resolve("d.sock");
  }

  /** Runs a program that shares the engine's loopback, and returns its output. */
  String onItsMachine(String... command) throws Exception {
    List<String> words = new ArrayList<>(List.of("nsenter", "--net", "-t", "" + namespace.pid()));
    words.addAll(List.of(command));
    Path output = folder.resolve("output");
    ProcessBuilder builder =
        new ProcessBuilder(words)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("DOCKER_"));
    builder.environment().putAll(Map.of("DOCKER_HOST", address()));
    Process process = builder.start();
    try {
      assertThat(process.waitFor(3, MINUTES)).as("%s has ended", words).isTrue();
      String text = Files.readString(output, UTF_8);
      assertThat(process.exitValue()).as(text).isZero();
      return text;
    } finally {
      process.destroyForcibly();
    }
  }

  /** The engine is the first process of its namespace, so its end takes all the others with it. */
  @Override
  public void close() throws InterruptedException {
    namespace.children().forEach(ProcessHandle::destroy);
    if (!namespace.waitFor(1, MINUTES)) {
      namespace.destroyForcibly();
    }
  }
}
