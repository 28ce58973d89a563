package dev.langchain4j.sandbox.benchmarks.soak;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.benchmarks.ToolCalls;
import dev.langchain4j.sandbox.docker.DockerRuntime;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * The JVM that the soak kills: a registry with a store, which serves {@link Request}s until its
 * stdin ends. It has no shutdown hook of its own, so what SIGTERM saves is the library's doing.
 */
public final class Application {
  static final String NAME = "soak";

  /** The metadata by which the soak finds a conversation's containers. */
  static final String CONVERSATION = "conversation";

  static final ObjectMapper JSON = new ObjectMapper();

  private static final int CAPACITY = 8;

  /** Long enough that a kill finds unsaved work, and short enough that idle sandboxes are saved. */
  private static final Duration CHECKPOINT_DELAY = Duration.ofSeconds(2);

  private final LeakDetector leaks = new LeakDetector();
  private final SandboxRegistry registry;
  private final ToolCalls tool;

  private Application(SandboxStore store) {
    registry = registry(store);
    tool = new ToolCalls(registry);
  }

  public static void main(String[] arguments) throws IOException {
    int size = StoredLoad.AT_ONCE;
    ThreadPoolExecutor threads =
        new ThreadPoolExecutor(
            size, size, 0, SECONDS, new LinkedBlockingQueue<>(), Application::daemon);
    SandboxStore store = StoreAddress.fromEnvironment().open();
    // What exists before the application does is no leftover.
    threads.prestartAllCoreThreads();
    registry(store).close();
    Application application = new Application(store);
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      Request request = JSON.readValue(line, Request.class);
      threads.execute(() -> System.out.println(JSON.valueToTree(application.serve(request))));
    }
    System.exit(0);
  }

  /** So that the JVM ends if its start fails. */
  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "soak-request");
    thread.setDaemon(true);
    return thread;
  }

  private static SandboxRegistry registry(SandboxStore store) {
    return SandboxRegistry.builder()
        .runtime(DockerRuntime.builder().image(PrivateEngine.IMAGE).build())
        .application(NAME)
        .store(store)
        .checkpointDelay(CHECKPOINT_DELAY)
        .maxSandboxes(CAPACITY)
        .evictionProtection(Duration.ZERO)
        .specPerConversation(
            id -> SandboxSpec.builder().metadata(CONVERSATION, id.value().toString()).build())
        .build();
  }

  private Reply serve(Request request) {
    long number = request.number();
    ChatMemoryId id = ChatMemoryId.of(request.conversation());
    try {
      List<String> listed = List.of();
      switch (request.action()) {
        case PING -> {}
        case SWEEP -> registry.sweep();
        case RUN -> {
          return run(request);
        }
        case UPLOAD -> registry.get(id).files().write(request.path(), request.text());
        case DELETE -> registry.delete(id);
        case CLOSE -> registry.close();
        case LIST_LEFTOVER_THREADS -> listed = leaks.leftoverThreads();
        case LIST_LEFTOVER_DESCRIPTORS -> listed = leaks.leftoverDescriptors();
      }
      return new Reply(number, Reply.OK, "", false, listed);
    } catch (SandboxException e) {
      return Reply.of(number, e.reason().name(), e.toString());
    } catch (InterruptedException | RuntimeException e) {
      return Reply.of(number, Reply.THREW, e + " at " + List.of(e.getStackTrace()));
    }
  }

  private Reply run(Request request) {
    CodeResult result = tool.runPython(request.conversation(), request.text());
    Execution execution = result.execution().orElseThrow(() -> result.failure().orElseThrow());
    return new Reply(
        request.number(),
        execution.status().name(),
        execution.status() == Execution.Status.OK ? execution.stdout() : result.text(),
        execution.stateLost(),
        execution.notes());
  }
}
