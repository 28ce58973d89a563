package dev.langchain4j.sandbox.testing;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.ApplicationCode;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.spi.Connection;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Service;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.spi.TaskSink;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.function.Function;

/** One sandbox of a {@link FakeRuntime}. */
final class FakeEnvironment implements Environment {
  private final String incarnation = "fake-" + UUID.randomUUID();
  private final Function<Cell, FakeRuntime.Script> scripts;
  private final FakeWorkspace workspace = new FakeWorkspace();
  private final Map<String, String> variables = new ConcurrentSkipListMap<>();
  private final CompletableFuture<String> ended = new CompletableFuture<>();

  /** The names whose stored values have been loaded here, or saved from here. */
  private final Set<String> superseded = ConcurrentHashMap.newKeySet();

  /** Completing a running cell's entry with a status stops that cell. */
  private final Map<String, CompletableFuture<Execution.Status>> stops = new ConcurrentHashMap<>();

  FakeEnvironment(Function<Cell, FakeRuntime.Script> scripts) {
    this.scripts = scripts;
  }

  @Override
  public String incarnation() {
    return incarnation;
  }

  @Override
  public void submit(Task task, TaskSink sink) {
    if (ended.isDone()) {
      return;
    }
    Outcome.Builder done = Outcome.builder(Execution.Status.OK);
    switch (task.kind()) {
      case CELL -> play(task, sink);
      case SET_VARIABLE -> {
        variables.put(task.name(), task.text());
        sink.finish(done.build());
      }
      case GET_VARIABLE -> {
        String json = variables.get(task.name());
        ExecutionError unknown = ExecutionError.of("NameError", task.name(), "");
        sink.finish(
            json != null
                ? done.json(json).build()
                : Outcome.builder(Execution.Status.ERROR).error(unknown).build());
      }
      case SAVE_VARIABLES -> sink.finish(save(parse(task.text())));
      case RESTORE_VARIABLES -> sink.finish(restore(parse(task.text())));
      case LIST_VARIABLES ->
          sink.finish(
              answer(
                  variables.keySet().stream()
                      .map(name -> Map.of("name", name, "type", "object"))
                      .toList()));
    }
  }

  /** The values travel in the index. */
  private Outcome save(JsonNode stored) {
    Map<String, String> values = new TreeMap<>(variables);
    superseded.addAll(values.keySet());
    return answer(Map.of("names", values.keySet(), "values", values, "unloaded", unloaded(stored)));
  }

  private Outcome restore(JsonNode index) {
    // The first release's index is only the values.
    Map<String, String> values =
        Json.stringMap(index.path("names").isArray() ? index.path("values") : index);
    if (index.path("wanted").isArray()) {
      values.keySet().retainAll(Json.strings(index.path("wanted"), Integer.MAX_VALUE));
    }
    variables.putAll(values);
    superseded.addAll(values.keySet());
    return answer(Map.of("names", values.keySet(), "unloaded", unloaded(index.path("stored"))));
  }

  private List<String> unloaded(JsonNode stored) {
    return Json.strings(stored, Integer.MAX_VALUE).stream()
        .filter(name -> !superseded.contains(name))
        .toList();
  }

  private static JsonNode parse(String json) {
    try {
      return Json.MAPPER.readTree(json);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Outcome answer(Object value) {
    JsonNode json = Json.MAPPER.valueToTree(value);
    return Outcome.builder(Execution.Status.OK).json(json.toString()).build();
  }

  private void play(Task task, TaskSink sink) {
    Cell cell = Cell.of(task.language(), task.text());
    CompletableFuture<Execution.Status> stop = new CompletableFuture<>();
    stops.put(task.id(), stop);
    Thread thread =
        Threads.start(
            "fake-cell",
            () -> {
              FakeCell fake = new FakeCell(cell, sink, workspace, variables);
              try {
                scripts.apply(cell).play(fake);
              } catch (Exception | AssertionError e) {
                fake.fail(e.getClass().getSimpleName(), String.valueOf(e.getMessage()));
              }
              if (!stop.complete(Execution.Status.OK)) {
                fake.end(stop.join());
              }
              stops.remove(task.id());
              if (!ended.isDone()) {
                sink.finish(fake.outcome());
              }
            });
    Threads.when(
        stop.completeOnTimeout(Execution.Status.TIMED_OUT, task.timeout().toNanos(), NANOSECONDS),
        status -> {
          if (status != Execution.Status.OK) {
            thread.interrupt();
          }
        });
  }

  /** No code runs here, so nothing ever connects. */
  @Override
  public void offer(Set<Service> services, Consumer<Connection> acceptor) {}

  @Override
  public void interrupt(String taskId) {
    Optional.ofNullable(stops.get(taskId))
        .ifPresent(stop -> stop.complete(Execution.Status.INTERRUPTED));
  }

  @Override
  public Workspace workspace() {
    return workspace;
  }

  /** No code runs here that could use them. */
  @Override
  public void install(ApplicationCode code) {}

  @Override
  public CompletionStage<String> ended() {
    return ended;
  }

  @Override
  public void destroy() {
    ended.complete("it was ended");
    stops.keySet().forEach(this::interrupt);
  }
}
