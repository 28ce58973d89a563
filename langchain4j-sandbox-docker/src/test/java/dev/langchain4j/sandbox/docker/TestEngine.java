package dev.langchain4j.sandbox.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.model.Container;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxRegistry;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;

/** The engine under test: the one that {@link DockerRuntime#create()} finds. */
final class TestEngine {
  static final String BARE_IMAGE = "python:3.13-slim";
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private static Endpoint endpoint;

  private TestEngine() {}

  /** Skips the test for lack of something, except in CI, where nothing may be lacking. */
  static void need(boolean present, String lack) {
    if ("true".equals(System.getenv("CI"))) {
      assertThat(present).as(lack).isTrue();
    }
    assumeTrue(present, lack);
  }

  static synchronized Endpoint endpoint() {
    if (endpoint == null) {
      try {
        endpoint = EngineSearch.find(UserSettings.current(), PATIENCE);
      } catch (SandboxException e) {
        need(false, e.getMessage());
      }
    }
    return endpoint;
  }

  static Engine engine() {
    return Engine.at(endpoint(), PATIENCE);
  }

  static DockerRuntime.Builder runtime() {
    endpoint();
    return DockerRuntime.builder();
  }

  /** The default settings and image, for a container that no runtime starts. */
  static Lockdown lockdown() {
    return new Lockdown(
        EngineKind.of(call(c -> c.infoCmd().exec())),
        new ContainerOptions(null, null, Map.of(), Map.of(), false),
        new Images(engine(), UserSettings.current()).pullIfAbsent(SandboxImage.standard().tag()),
        "python3",
        Set.of());
  }

  static SandboxRegistry registry(DockerRuntime.Builder runtime, String application) {
    return SandboxRegistry.builder().runtime(runtime.build()).application(application).build();
  }

  /** What a shell command prints in a sandbox of this runtime, without its last line break. */
  static String shell(DockerRuntime.Builder runtime, String command) {
    try (SandboxRegistry sandboxes = registry(runtime, uniqueName());
        Sandbox sandbox = sandboxes.open()) {
      return sandbox.run(Cell.shell(command)).orThrow().stdout().strip();
    }
  }

  static SandboxException startUpFailure(DockerRuntime.Builder runtime) {
    SandboxException failure =
        catchThrowableOfType(
            SandboxException.class, () -> SandboxRegistry.on(runtime.build()).close());
    assertThat(failure).as("the failure at start-up").isNotNull();
    return failure;
  }

  static <T> T call(Function<DockerClient, T> command) {
    return engine().call("do what the test asked", command);
  }

  static Path socket() {
    URI address = endpoint().address();
    need(address.getScheme().equals("unix"), "the engine is not on a Unix socket");
    return Path.of(address.getPath());
  }

  /** Whether the engine shares this machine's files and loopback, as one in a VM does not. */
  static void needOnThisMachine() {
    socket();
    String kernel = call(c -> c.infoCmd().exec()).getKernelVersion();
    need(System.getProperty("os.version").equals(kernel), "the engine is on another machine");
  }

  static void needOciRuntime(String name) {
    need(call(c -> c.infoCmd().exec()).getRuntimes().containsKey(name), "the engine lacks " + name);
  }

  static String uniqueName() {
    return "test-" + UUID.randomUUID();
  }

  /** An application's containers in any state. */
  static List<Container> containersOf(String application) {
    return call(
        c ->
            c.listContainersCmd()
                .withShowAll(true)
                .withLabelFilter(Map.of(ContainerRecord.APPLICATION, application))
                .exec());
  }

  static String onlyContainerOf(String application) {
    List<Container> containers = containersOf(application);
    assertThat(containers).hasSize(1);
    return containers.get(0).getId();
  }

  static void remove(String container) {
    new Containers(engine()).remove(container);
  }

  /** Builds a small variation of the bare image, under a name of its own. */
  static String buildImage(String steps) {
    Images images = new Images(engine(), UserSettings.current());
    images.pullIfAbsent(BARE_IMAGE);
    String tag = "langchain4j-sandbox-" + uniqueName() + ":1";
    images.build(tag, Map.of("Dockerfile", "FROM " + BARE_IMAGE + "\n" + steps), null);
    return tag;
  }

  static void removeImage(String name) {
    call(c -> c.removeImageCmd(name).exec());
  }

  /** A machine that knows only these variables, and no usual place for an engine. */
  static UserSettings userSettings(Path home, Map<String, String> variables) {
    return new UserSettings(variables, home, List.of());
  }
}
