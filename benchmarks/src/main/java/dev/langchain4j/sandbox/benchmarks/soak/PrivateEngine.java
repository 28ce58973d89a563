package dev.langchain4j.sandbox.benchmarks.soak;

import dev.langchain4j.sandbox.benchmarks.Command;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The engine that scripts/soak started. Each command names it, so that no other can be hit. */
record PrivateEngine(Path script, Path folder) {
  static final String IMAGE = "python:3.13-slim";

  /** Inside a container, this spares only the caller and process 1, the supervisor. */
  private static final String KILL_WORKERS = "kill -9 -1";

  PrivateEngine {
    if (!String.valueOf(folder.getFileName()).startsWith("sandbox-soak.")
        || !host(folder).equals(System.getenv("DOCKER_HOST"))) {
      throw new IllegalArgumentException(
          "The soak kills containers, so it runs only on an engine of its own. Use scripts/soak");
    }
  }

  /** A container, and the value of one key of its sandbox's metadata. */
  record Container(String id, String metadata) {}

  /** Where the library's log goes. */
  Path log() {
    return folder.resolve("log");
  }

  /** The running containers whose sandboxes have metadata with this key. */
  List<Container> runningContainersBy(String key) {
    String label = "dev.langchain4j.sandbox.metadata." + key;
    return docker(
            "ps", "--filter", "label=" + label, "--format", "{{.ID}} {{.Label \"" + label + "\"}}")
        .orThrow()
        .lines()
        .map(line -> line.split(" ", 2))
        .map(words -> new Container(words[0], words[1]))
        .toList();
  }

  /** Newest first. */
  List<String> runningContainers() {
    return docker("ps", "--quiet").orThrow().lines().toList();
  }

  List<String> allContainers() {
    return docker("ps", "--all", "--format", "{{.Names}} {{.Status}}").orThrow().lines().toList();
  }

  /** False if it had ended already. */
  boolean killContainer(String id) {
    return docker("kill", id).status() == 0;
  }

  /** False if it had ended already, or had no worker. */
  boolean killWorkers(String id) {
    return docker("exec", id, "sh", "-c", KILL_WORKERS).status() == 0;
  }

  void restart() {
    ProcessBuilder restart = new ProcessBuilder(script.toString(), "restart");
    restart.environment().put("ENGINE_DIR", folder.toString());
    Command.run(restart).orThrow();
  }

  private static String host(Path folder) {
    return "unix://" + folder.resolve("docker.sock");
  }

  private Command docker(String... words) {
    return Command.run(
        Stream.concat(Stream.of("docker", "--host", host(folder)), Stream.of(words))
            .toArray(String[]::new));
  }
}
