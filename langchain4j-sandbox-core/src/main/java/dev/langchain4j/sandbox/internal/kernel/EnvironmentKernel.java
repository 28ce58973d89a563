package dev.langchain4j.sandbox.internal.kernel;

import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.IdleCpuAction;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.Usage;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.network.ServiceRouter;
import dev.langchain4j.sandbox.internal.telemetry.Attribution;
import dev.langchain4j.sandbox.internal.telemetry.Incidents;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.spi.Workspace;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The bare kernel: a runtime's environment, with no state beyond its life. */
public final class EnvironmentKernel implements Kernel {
  private final Environment environment;
  private final Info info;
  private final AtomicLong outputBudget;
  private final Optional<ServiceRouter> services;
  private final BiConsumer<EndCause, Boolean> onClose;
  private final CompletableFuture<String> ended = new CompletableFuture<>();
  private final AtomicReference<@Nullable TaskRun> unsettled = new AtomicReference<>();

  /** Each process's variables, to name them if they are lost. */
  private final Map<Language, List<String>> variables = new ConcurrentHashMap<>();

  private volatile boolean warnsOfCrashes;

  /**
   * Wraps an environment.
   *
   * @param outputBudget the bytes of output that all of a registry's running tasks may hold
   * @param services serves its cells' connections to the JVM; absent in the warm pool
   * @param onClose gets rid of the environment; it hears the cause, and whether that is still
   *     usable
   */
  public EnvironmentKernel(
      Environment environment,
      Info info,
      AtomicLong outputBudget,
      Optional<ServiceRouter> services,
      BiConsumer<EndCause, Boolean> onClose) {
    this.environment = environment;
    this.info = info;
    this.outputBudget = outputBudget;
    this.services = services;
    this.onClose = onClose;
    Threads.when(environment.ended(), this::lose);
  }

  private void lose(String cause) {
    ended.complete(cause);
    Optional.ofNullable(unsettled.get()).ifPresent(task -> task.lose(cause));
  }

  @Override
  public TaskResult run(TaskRun task) {
    unsettled.set(task);
    Threads.when(task.settled(), outcome -> unsettled.compareAndSet(task, null));
    Threads.when(task.lost(), ended::complete);
    if (ended.isDone()) {
      task.lose(ended.join());
    }
    Optional<ServiceRouter> serving =
        services.filter(router -> task.order().kind() == Task.Kind.CELL);
    serving.ifPresent(router -> router.begin(task.tools()));
    TaskResult result;
    List<String> refusals;
    try {
      result = task.execute(environment, new OutputBuffer(info.spec().outputBytes(), outputBudget));
    } finally {
      refusals = serving.map(ServiceRouter::end).orElse(List.of());
    }
    List<Note> losses = new ArrayList<>();
    for (Map.Entry<Language, String> dead : result.outcome().lostKernels().entrySet()) {
      List<String> names = Objects.requireNonNullElse(variables.remove(dead.getKey()), List.of());
      losses.add(NoteKind.PROCESS_LOST.with(dead.getKey(), dead.getValue(), named(names)));
    }
    result.outcome().names().ifPresent(names -> variables.put(task.order().process(), names));
    if (warnsOfCrashes) {
      warnOfCrashes(task, result.outcome());
    }
    return result.with(losses, refusals);
  }

  /** Call it after the set-up, a crash in which has the failed start's warning. */
  public void warnOfCrashesFromNowOn() {
    warnsOfCrashes = true;
  }

  private void warnOfCrashes(TaskRun task, Outcome outcome) {
    Attribution whose = info.attribution(task.invocationId());
    outcome
        .lostKernels()
        .forEach((language, cause) -> Incidents.processLost(language, cause, whose));
    if (outcome.status() == Execution.Status.OUT_OF_MEMORY
        && !outcome.lostKernels().containsKey(task.order().process())) {
      Incidents.outOfMemory(info.spec().memoryBytes(), whose);
    }
  }

  /** Gives it those of its spec's packages and skills that it lacks. */
  public void installApplicationCode() {
    if (!info.spec().applicationCode().isEmpty()) {
      environment.install(info.spec().applicationCode());
    }
  }

  /** Says that its set-up has run, so that other instances may use it. */
  public void markReady() {
    environment.ready();
  }

  /** See {@link Environment#usage}. */
  public Usage usage() {
    return environment.usage();
  }

  /** See {@link Environment#onIdleCpuExceeded}. */
  public void onIdleCpuExceeded(Consumer<IdleCpuAction> listener) {
    environment.onIdleCpuExceeded(listener);
  }

  @Override
  public Info info() {
    return info;
  }

  @Override
  public Workspace workspace() {
    return environment.workspace();
  }

  @Override
  public boolean interruptOthers() {
    return environment.interruptOthers();
  }

  @Override
  public CompletionStage<String> ended() {
    return ended;
  }

  @Override
  public Note lossNote(EndCause cause, String phrase) {
    List<String> all = variables.values().stream().flatMap(List::stream).toList();
    return NoteKind.SANDBOX_LOST.with(phrase, named(all));
  }

  private static Note named(List<String> variables) {
    return variables.isEmpty() ? Note.NONE : NoteKind.NAMES.with(variables);
  }

  @Override
  public void close(EndCause cause) {
    onClose.accept(cause, !ended.isDone());
  }
}
