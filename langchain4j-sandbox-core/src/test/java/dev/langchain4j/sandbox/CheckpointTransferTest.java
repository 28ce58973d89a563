package dev.langchain4j.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.spi.TaskSink;
import dev.langchain4j.sandbox.spi.Workspace;
import dev.langchain4j.sandbox.store.RecordStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What moving a checkpoint costs, and what is left when moving it fails. */
class CheckpointTransferTest extends Stage {
  private static final int FILES = 30;
  private static final int SAVES = 6;

  @TempDir Path folder;
  private final List<String> reads = new CopyOnWriteArrayList<>();
  private volatile Duration chunkDelay = Duration.ZERO;
  private volatile UnaryOperator<Environment> fault = environment -> environment;

  /** Answers a call of one method, and may pass it on with {@code original}. */
  private interface Interceptor {
    Object answer(Object[] arguments, Callable<Object> original) throws Exception;
  }

  private static <T> T intercept(Class<T> type, T target, String name, Interceptor interceptor) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              try {
                return method.getName().equals(name)
                    ? interceptor.answer(arguments, () -> method.invoke(target, arguments))
                    : method.invoke(target, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }

  private SandboxRegistry instance(UnaryOperator<SandboxRegistry.Builder> settings) {
    SandboxStore store = SandboxStore.inFolder(folder);
    RecordStore watched =
        intercept(
            RecordStore.class,
            store.checkpoints(),
            "read",
            (arguments, original) -> {
              String name = (String) arguments[1];
              reads.add(name);
              Thread.sleep(name.startsWith("chunk-") ? chunkDelay.toMillis() : 0);
              return original.call();
            });
    ObservedRuntime faulty =
        new ObservedRuntime(runtime) {
          @Override
          public Environment acquire(EnvironmentRequest request) {
            return fault.apply(super.acquire(request));
          }
        };
    return open(
        builder ->
            settings.apply(
                builder
                    .runtime(faulty)
                    .application("transfer")
                    .store(
                        intercept(
                            SandboxStore.class,
                            store,
                            "checkpoints",
                            (none, original) -> watched))));
  }

  private SandboxRegistry instance() {
    return instance(builder -> builder);
  }

  private static byte[] content(int file) {
    byte[] bytes = new byte[file < SAVES ? 2_200_000 : 100];
    Arrays.fill(bytes, (byte) (file + 1));
    return bytes;
  }

  /** Stores files whose neighbours by name are from other saves. Some cross a chunk's end. */
  private void storeInterleavedFiles(SandboxRegistry registry) {
    for (int save = 0; save < SAVES; save++) {
      for (int file = save; file < FILES; file += SAVES) {
        registry.get(id("a")).files().write("f" + (10 + file), content(file));
      }
      registry.evict(id("a"));
    }
    reads.clear();
  }

  /** A fake's files have no versions, so without these every save would write them all again. */
  private static Environment withVersions(Environment environment) {
    Workspace files = environment.workspace();
    Workspace versioned =
        intercept(
            Workspace.class,
            files,
            "versions",
            (none, original) ->
                files.list(".").stream().collect(toMap(FileInfo::path, FileInfo::path)));
    return intercept(Environment.class, environment, "workspace", (none, original) -> versioned);
  }

  /** A fake's variables travel in their index. This gives them a stream, as real ones have. */
  private static Environment withPickles(Environment environment) {
    return intercept(
        Environment.class,
        environment,
        "submit",
        (arguments, original) -> {
          Task task = (Task) arguments[0];
          TaskSink sink = (TaskSink) arguments[1];
          if (task.kind() != Task.Kind.SAVE_VARIABLES) {
            return original.call();
          }
          sink.chunk(true, new byte[1], reply -> environment.submit(task, sink));
          return null;
        });
  }

  private List<String> reads(String prefix) {
    return reads.stream().filter(name -> name.startsWith(prefix)).toList();
  }

  @Test
  void should_read_each_chunk_once_to_download_and_to_restore(@TempDir Path downloads) {
    fault = CheckpointTransferTest::withVersions;
    SandboxRegistry registry = instance();
    Sandbox sandbox = registry.get(id("a"));
    storeInterleavedFiles(registry);

    sandbox.files().download(".", downloads);
    assertThat(reads("chunk-")).hasSize(2 * SAVES).doesNotHaveDuplicates();
    reads.clear();
    sandbox.run("get");

    assertThat(reads("chunk-")).hasSize(2 * SAVES).doesNotHaveDuplicates();
    for (int file = 0; file < FILES; file++) {
      assertThat(downloads.resolve("f" + (10 + file))).hasBinaryContent(content(file));
      assertThat(Arrays.equals(sandbox.files().read("f" + (10 + file)), content(file))).isTrue();
    }
  }

  @Test
  void should_read_the_manifest_once_for_many_files_and_never_serve_a_stale_one() {
    SandboxRegistry writer = instance();
    for (int file = 0; file < FILES; file++) {
      writer.get(id("a")).files().write("f" + file, "old " + file);
    }
    writer.evict(id("a"));
    SandboxFiles files = instance().get(id("a")).files();
    reads.clear();

    for (int file = 0; file < FILES; file++) {
      assertThat(files.read("f" + file)).asString(UTF_8).isEqualTo("old " + file);
    }

    assertThat(reads("head-")).hasSize(1);
    assertThat(reads("chunk-")).hasSize(1);
    writer.get(id("a")).files().write("f0", "new");
    writer.evict(id("a"));
    assertThat(files.read("f0")).asString(UTF_8).isEqualTo("new");
    writer.delete(id("a"));
    ContractFixture.failure(Reason.NOT_FOUND, () -> files.read("f0"));
  }

  @Test
  void should_stop_restoring_files_at_the_deadline_and_keep_the_rest() {
    SandboxRegistry patient = instance();
    patient.get(id("a")).files().write("large", content(0));
    patient.evict(id("a"));
    chunkDelay = Duration.ofMillis(2100);

    try (SandboxRegistry hasty =
        instance(builder -> builder.checkpointTimeout(Duration.ofSeconds(2)))) {
      assertThat(hasty.get(id("a")).run("set 1").text())
          .contains("longer than the checkpointTimeout of 2 s: large.", "stay saved");
      chunkDelay = Duration.ZERO;
    }

    assertThat(patient.get(id("a")).run("get").text())
        .startsWith("1\n")
        .contains("Files restored: large.");
  }

  @Test
  void should_follow_the_set_up_in_a_workspace_whose_files_have_no_versions() {
    for (String version : List.of("1", "2")) {
      byte[] content = version.getBytes(UTF_8);
      SandboxSpec spec =
          SandboxSpec.builder().setupFile("kept", content).setupFile("changed", content).build();
      try (SandboxRegistry registry = instance(builder -> builder.spec(spec))) {
        SandboxFiles files = registry.get(id("a")).files();
        files.write(version.equals("1") ? "changed" : "other", "x");

        assertThat(files.read("kept")).isEqualTo(content);
        assertThat(files.read("changed")).asString(UTF_8).isEqualTo("x");
      }
    }
  }

  /** Has the next sandbox do this in place of its first task of a kind. */
  private void onFirst(Task.Kind kind, BiConsumer<Environment, TaskSink> action) {
    AtomicBoolean pending = new AtomicBoolean(true);
    fault =
        environment ->
            intercept(
                Environment.class,
                environment,
                "submit",
                (arguments, original) -> {
                  if (((Task) arguments[0]).kind() == kind && pending.getAndSet(false)) {
                    action.accept(environment, (TaskSink) arguments[1]);
                    return null;
                  }
                  return original.call();
                });
  }

  private static void assertBackWithNewerWork(SandboxRegistry registry) {
    Sandbox sandbox = registry.get(id("a"));
    sandbox.setVariable("newer", 2);
    registry.evict(id("a"));

    assertThat(sandbox.run("get").text())
        .startsWith("1\n")
        .contains("variables restored: newer, x.");
  }

  @Test
  void should_keep_variables_whose_sandbox_was_killed_while_they_loaded() {
    SandboxRegistry registry = instance();
    Sandbox sandbox = registry.get(id("a"));
    fault = CheckpointTransferTest::withPickles;
    sandbox.run("set 1");
    registry.evict(id("a"));
    onFirst(Task.Kind.RESTORE_VARIABLES, (environment, sink) -> environment.destroy());

    ContractFixture.failure(Reason.LOST, () -> sandbox.run("get"));

    assertThat(sandbox.run("get").text())
        .startsWith("nothing\n")
        .contains("the last sandbox ended while it loaded them: x.", "stay saved");
    assertBackWithNewerWork(registry);
  }

  @Test
  void should_go_on_saving_after_a_load_timed_out() {
    SandboxRegistry registry = instance();
    registry.get(id("a")).run("set 1");
    registry.evict(id("a"));
    onFirst(
        Task.Kind.RESTORE_VARIABLES,
        (environment, sink) -> sink.finish(Outcome.builder(Execution.Status.TIMED_OUT).build()));

    assertThat(registry.get(id("a")).run("get").text())
        .contains("it took too long", "stay saved")
        .doesNotContain("will not be saved");

    assertBackWithNewerWork(registry);
  }

  /** A runtime finds a frozen sandbox out by a file request, which it then ends the sandbox for. */
  @Test
  void should_not_wait_out_the_timeout_of_a_save_in_a_frozen_sandbox() {
    AtomicBoolean frozen = new AtomicBoolean();
    onFirst(Task.Kind.SAVE_VARIABLES, (environment, sink) -> frozen.set(true));
    UnaryOperator<Environment> freezing = fault;
    fault =
        environment -> {
          Workspace files =
              intercept(
                  Workspace.class,
                  environment.workspace(),
                  "list",
                  (arguments, original) -> {
                    if (frozen.get()) {
                      environment.destroy();
                    }
                    return original.call();
                  });
          return intercept(
              Environment.class,
              freezing.apply(environment),
              "workspace",
              (none, original) -> files);
        };
    SandboxRegistry registry = instance(builder -> builder.checkpointTimeout(Duration.ofHours(1)));
    registry.get(id("a")).run("set 1");

    assertThat(ContractFixture.inBackground(() -> registry.evict(id("a"))))
        .succeedsWithin(Duration.ofMinutes(1));

    assertThat(frozen).isTrue();
  }
}
