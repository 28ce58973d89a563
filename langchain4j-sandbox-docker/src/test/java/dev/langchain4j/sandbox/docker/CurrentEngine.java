package dev.langchain4j.sandbox.docker;

import com.github.dockerjava.api.DockerClient;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/** The engines of {@code scripts/current-engine}, which are tested beside {@link TestEngine}. */
enum CurrentEngine {
  DOCKER("SANDBOX_TEST_CURRENT_DOCKER"),
  PODMAN("SANDBOX_TEST_PODMAN");

  private static final Duration API_TIMEOUT = Duration.ofSeconds(30);

  private final String variable;

  CurrentEngine(String variable) {
    this.variable = variable;
  }

  /** This machine's settings, which a build needs, with that engine as its only one. */
  UserSettings userSettings() {
    String host = System.getenv(variable);
    TestEngine.need(host != null, variable + " is not set; scripts/current-engine sets it");
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables.keySet().removeIf(name -> name.startsWith("DOCKER_"));
    variables.put("DOCKER_HOST", host);
    return TestEngine.userSettings(UserSettings.current().home(), variables);
  }

  DockerRuntime.Builder runtime() {
    return DockerRuntime.builder().userSettings(userSettings());
  }

  DockerRuntime.Builder bareRuntime() {
    return runtime().image(TestEngine.BARE_IMAGE);
  }

  Endpoint endpoint() {
    return EngineSearch.find(userSettings(), API_TIMEOUT);
  }

  Engine engine() {
    return Engine.at(endpoint(), API_TIMEOUT);
  }

  <T> T call(Function<DockerClient, T> command) {
    return engine().call("do what the test asked", command);
  }
}
