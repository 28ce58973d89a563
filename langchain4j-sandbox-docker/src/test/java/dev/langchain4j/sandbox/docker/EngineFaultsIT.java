package dev.langchain4j.sandbox.docker;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.github.dockerjava.api.DockerClient;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Faults come from a proxy or from the test's own containers, never from stopping the engine. */
@Timeout(120)
class EngineFaultsIT {
  private static final Duration API_TIMEOUT = Duration.ofSeconds(3);

  private final String application = TestEngine.uniqueName();
  private final EnvironmentRequest request = TestRequest.pooled(application);
  @TempDir Path folder;

  @Test
  void should_make_no_api_call_for_a_warm_cell() throws IOException {
    try (EngineProxy proxy = EngineProxy.onSocket(folder);
        SandboxRegistry sandboxes = TestEngine.registry(proxy.runtime(), application);
        Sandbox sandbox = sandboxes.open()) {
      sandbox.run("n = 0").orThrow();
      int requests = proxy.requests();
      int connections = proxy.connections();

      for (int i = 0; i < 100; i++) {
        sandbox.run("n += 1").orThrow();
      }
      sandbox.files().write("note", "x");
      sandbox.run(Cell.shell("cat note")).orThrow();

      assertThat(sandbox.run("n").value()).contains("100");
      assertThat(proxy.requests()).isPositive().isEqualTo(requests);
      assertThat(proxy.connections()).isEqualTo(connections);
    }
  }

  @Test
  void should_stay_usable_after_a_silence_longer_than_the_api_timeout() throws Exception {
    try (EngineProxy proxy = EngineProxy.overTls(folder);
        SandboxRegistry sandboxes =
            TestEngine.registry(proxy.runtime().apiTimeout(API_TIMEOUT), application);
        Sandbox sandbox = sandboxes.open()) {
      sandbox.run("import time; kept = 7; time.sleep(" + 2 * API_TIMEOUT.toSeconds() + ")");

      assertThat(sandbox.run("kept").value()).contains("7");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void should_bound_every_call_on_a_stalled_engine(boolean tls) throws Exception {
    try (EngineProxy proxy = tls ? EngineProxy.overTls(folder) : EngineProxy.onSocket(folder)) {
      DockerRuntime runtime = proxy.runtime().apiTimeout(API_TIMEOUT).build();
      runtime.prepare(request.spec());
      Environment environment = runtime.acquire(request);
      proxy.stall();

      assertThatThrownBy(
              () ->
                  runtime.acquire(
                      TestRequest.of(application, request.spec())
                          .startTimeout(Duration.ofSeconds(1))
                          .build()))
          .hasMessageContaining("did not create a container: no answer within 1 s");
      assertThatThrownBy(() -> runtime.list(application)).hasMessageContaining("no answer");
      environment.destroy();
      await().atMost(30, SECONDS).untilAsserted(() -> assertThat(engineThreads()).isEmpty());

      proxy.resume();
      await().atMost(30, SECONDS).until(() -> proxy.openSockets() == 0);
      await()
          .atMost(30, SECONDS)
          .during(1, SECONDS)
          .until(() -> runtime.sweep() == 0 && TestEngine.containersOf(application).isEmpty());
    }
  }

  @Test
  void should_end_a_cell_by_its_deadline_when_the_engine_stalls() throws IOException {
    try (EngineProxy proxy = EngineProxy.onSocket(folder);
        SandboxRegistry sandboxes =
            TestEngine.registry(proxy.runtime().apiTimeout(API_TIMEOUT), application)) {
      Sandbox sandbox = sandboxes.get(ChatMemoryId.of("alice"));
      sandbox.run("1").orThrow();
      proxy.stall();

      assertEndsByItsDeadline(sandbox);

      proxy.resume();
      assertThat(sandbox.run("6 * 7").value()).contains("42");
    }
  }

  @Test
  void should_end_a_cell_by_its_deadline_in_a_paused_container() {
    try (SandboxRegistry sandboxes = TestEngine.registry(TestEngine.runtime(), application)) {
      Sandbox sandbox = sandboxes.get(ChatMemoryId.of("alice"));
      sandbox.run("1").orThrow();
      String paused = TestEngine.onlyContainerOf(application);
      TestEngine.call(c -> c.pauseContainerCmd(paused).exec());

      assertEndsByItsDeadline(sandbox);

      assertThat(sandbox.run("6 * 7").value()).contains("42");
    }
    assertThat(TestEngine.containersOf(application)).isEmpty();
  }

  /** The code is larger than the socket's buffers, so that sending it blocks too. */
  private static void assertEndsByItsDeadline(Sandbox sandbox) {
    Duration timeout = Duration.ofMillis(200);
    Deadline bound =
        Deadline.after(
            timeout.plus(dev.langchain4j.sandbox.spi.Task.GRACE).plus(API_TIMEOUT.multipliedBy(2)));

    Execution execution =
        sandbox.run(Cell.python("1 #" + "x".repeat(900_000)).withTimeout(timeout));

    assertThat(bound.nanosLeft()).isPositive();
    assertThat(execution.succeeded()).isFalse();
    assertThat(execution.stateLost()).isTrue();
  }

  @Test
  void should_tell_of_a_removed_container_and_go_on() {
    try (SandboxRegistry sandboxes = TestEngine.registry(TestEngine.runtime(), application)) {
      Sandbox sandbox = sandboxes.get(ChatMemoryId.of("alice"));
      sandbox.run("secret = 1").orThrow();

      TestEngine.remove(TestEngine.onlyContainerOf(application));
      await().atMost(30, SECONDS).until(() -> sandboxes.find(ChatMemoryId.of("alice")).isEmpty());
      Execution next = sandbox.run("'secret' in dir()");

      assertThat(next.value()).contains("False");
      assertThat(next.text()).contains("stopped from outside");
    }
  }

  @Test
  void should_tell_why_a_container_ended_when_the_engine_is_slow_to_say() throws Exception {
    try (EngineProxy proxy = EngineProxy.onSocket(folder);
        SandboxRegistry sandboxes = TestEngine.registry(proxy.runtime(), application)) {
      Sandbox sandbox = sandboxes.get(ChatMemoryId.of("alice"));
      sandbox.run("secret = 1").orThrow();
      int requests = proxy.requests();

      proxy.stall();
      TestEngine.remove(TestEngine.onlyContainerOf(application));
      proxy.dropConnections();
      await().until(() -> proxy.requests() > requests);
      Thread.sleep(1200); // Longer than the wait for an event.
      proxy.resume();
      await().until(() -> sandboxes.find(ChatMemoryId.of("alice")).isEmpty());

      assertThat(sandbox.run("1").text()).contains("stopped from outside");
    }
  }

  @Test
  void should_say_when_a_whole_container_ran_out_of_memory() {
    TestEngine.needOciRuntime("runsc");
    try (SandboxRegistry sandboxes =
        SandboxRegistry.builder()
            .runtime(TestEngine.runtime().ociRuntime("runsc").build())
            .spec(SandboxSpec.builder().memoryBytes(256 << 20).build())
            .build()) {
      Sandbox sandbox = sandboxes.get(ChatMemoryId.of("alice"));
      Cell allocation = Cell.shell("python -c \"b'x' * (1 << 30)\"");

      // The host's kernel may take only the one process, and not all of gVisor.
      Execution hog =
          await()
              .atMost(90, SECONDS)
              .until(() -> sandbox.run(allocation), run -> run.status() == Execution.Status.LOST);

      assertThat(hog.text()).contains("its container ran out of memory");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void should_start_a_sandbox_after_every_connection_was_dropped(boolean ownClient)
      throws IOException {
    try (EngineProxy proxy = EngineProxy.onSocket(folder);
        DockerClient client =
            EngineSearch.find(proxy.userSettings(), Duration.ofSeconds(30)).connect()) {
      DockerRuntime runtime =
          (ownClient ? proxy.runtime().client(client) : proxy.runtime()).build();
      runtime.prepare(request.spec());
      runtime.list(application);
      proxy.dropConnections();

      Environment environment = runtime.acquire(request);

      assertThat(runtime.list(application)).hasSize(1);
      environment.destroy();
      runtime.release();
      assertThat(client.versionCmd().exec().getApiVersion()).as("still open").isNotBlank();
    }
  }

  @Test
  void should_name_an_engine_that_has_gone() throws IOException {
    DockerRuntime.Builder builder;
    DockerRuntime runtime;
    try (EngineProxy proxy = EngineProxy.onSocket(folder)) {
      builder = proxy.runtime();
      runtime = builder.build();
      runtime.prepare(request.spec());
    }

    assertThat(catchThrowableOfType(SandboxException.class, () -> runtime.acquire(request)))
        .hasMessageContainingAll("Docker engine", "Check that it runs")
        .matches(failure -> failure.reason() == Reason.UNAVAILABLE);
    assertThat(TestEngine.startUpFailure(builder)).hasMessageContainingAll("p.sock", "refused");
  }

  @Test
  void should_leave_no_thread_connection_or_container() throws IOException {
    try (EngineProxy proxy = EngineProxy.onSocket(folder)) {
      DockerRuntime runtime = proxy.runtime().build();
      runtime.prepare(request.spec());
      for (int i = 0; i < 3; i++) {
        runtime.acquire(request).destroy();
        runtime.acquire(request);
        TestEngine.remove(TestEngine.onlyContainerOf(application));
      }

      await().atMost(30, SECONDS).untilAsserted(() -> assertThat(engineThreads()).isEmpty());
      await().atMost(30, SECONDS).until(() -> proxy.openSockets() == 0);
      assertThat(TestEngine.containersOf(application)).isEmpty();
    }
  }

  private static List<String> engineThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(name -> name.contains("docker"))
        .toList();
  }
}
