package dev.langchain4j.sandbox.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.ApplicationCode;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.IdleCpuAction;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.Usage;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.spi.Connection;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Service;
import dev.langchain4j.sandbox.spi.StreamHost;
import dev.langchain4j.sandbox.spi.SupervisorHost;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.spi.TaskSink;
import dev.langchain4j.sandbox.spi.Workspace;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An environment whose supervisor is at the other end of a channel. */
sealed class SupervisedEnvironment implements Environment permits SharedEnvironment {
  static final int PROTOCOL_VERSION = 1;

  final CompletableFuture<String> ended = new CompletableFuture<>();
  final CompletableFuture<Boolean> greeted = new CompletableFuture<>();
  final Outbox outbox = new Outbox();
  final UsageReports usageReports = new UsageReports(outbox, ended);
  final Transfers transfers;
  final SupervisedWorkspace workspace;
  final SupervisorHost host;

  /** Why it could not be reached, where that is known better than from its output. */
  volatile @Nullable SandboxException refusal;

  /** Whether the running task has asked for a line, and has had no answer yet. */
  volatile boolean awaitsInput;

  /** Whether the supervisor has said that it ends. */
  volatile boolean saidBye;

  private final ServiceStreams streams = new ServiceStreams(outbox);
  private final String incarnation;
  private final AtomicReference<@Nullable Running> running = new AtomicReference<>();

  record Running(Task task, TaskSink sink) {}

  SupervisedEnvironment(String incarnation, SupervisorHost host, Transfers.Limits limits) {
    this.incarnation = incarnation;
    this.host = host;
    this.transfers = new Transfers(outbox, ended, limits);
    this.workspace = new SupervisedWorkspace(transfers);
    Threads.when(
        ended,
        cause -> {
          outbox.close();
          transfers.channelEnded(cause);
          streams.channelEnded();
          greeted.complete(false);
        });
  }

  /** When the supervisor ends itself: a little after the JVM's limits, so a live JVM acts first. */
  static ObjectNode lease(String type, EnvironmentRequest request) {
    return Json.object()
        .put("type", type)
        .put("shareable", request.shareable())
        .put("lifetimeMillis", withGrace(request.spec().lifetime()))
        .put("idleCpuMillis", request.spec().idleCpuTime().toMillis())
        .put("idleMillis", request.idleTimeout().map(SupervisedEnvironment::withGrace).orElse(0L));
  }

  private static long withGrace(Duration limit) {
    return limit.toMillis() + Math.max(1500, Math.min(limit.toMillis() / 10, 300_000));
  }

  /** Called by the thread that reads the channel. */
  void receive(Frame frame) throws ProtocolException {
    switch (frame.type()) {
      case "hello" -> {
        if (frame.header.path("version").asInt() != PROTOCOL_VERSION) {
          throw new ProtocolException("it speaks another version than " + PROTOCOL_VERSION);
        }
        usageReports.update(frame);
        greeted.complete(true);
      }
      case "bye" -> {
        usageReports.update(frame);
        endedItself(frame.header.path("cause").asText());
      }
      case "usage" -> usageReports.receive(frame);
      case "stream" -> streams.deliver(frame);
      case "data", "credit", "reply" -> transfers.deliver(frame);
      case "stdout", "stderr", "display", "value", "omitted", "input", "chunk", "result" ->
          receive(frame, answeredBy(frame));
      default -> throw new ProtocolException("it sent a frame of an unknown type");
    }
  }

  void endedItself(String cause) {
    saidBye = true;
    ended.complete(
        switch (cause) {
          case "idle" -> "it was idle for too long";
          case "lifetime" -> "it reached its lifetime";
          default -> "the application ended it";
        });
  }

  Running answeredBy(Frame frame) throws ProtocolException {
    Running current = running.get();
    if (current == null || !current.task.id().equals(frame.id())) {
      throw new ProtocolException("it answered a cell that is not running");
    }
    return current;
  }

  boolean hasTask() {
    return running.get() != null;
  }

  boolean isRunning(String taskId) {
    Running current = running.get();
    return current != null && current.task.id().equals(taskId);
  }

  void restartClock() {
    Running current = running.get();
    if (current != null) {
      current.sink.restartClock();
    }
  }

  /** Ends the task whose request never reached the supervisor. A model reads the fault's name. */
  void refuseTask(String fault) {
    String message = "The sandbox's service refused the cell (" + fault + "), so it did not run";
    finish(
        Outcome.builder(Execution.Status.ERROR)
            .error(ExecutionError.of("ServiceError", message, ""))
            .build());
  }

  private void finish(Outcome outcome) {
    awaitsInput = false;
    Objects.requireNonNull(running.getAndSet(null)).sink.finish(outcome);
  }

  /**
   * For a supervisor that has not greeted: whether it has ended while another instance may have
   * been setting it up. That one may have given up, which a new sandbox would mend.
   */
  boolean isReplaceable() {
    return false;
  }

  /** Gives up on a supervisor that has not greeted. */
  void abort() {
    destroy();
  }

  private void receive(Frame frame, Running current) throws ProtocolException {
    TaskSink sink = current.sink;
    switch (frame.type()) {
      case "stdout" -> sink.output(Output.of(Output.Kind.STDOUT, new String(frame.body, UTF_8)));
      case "stderr" -> sink.output(Output.of(Output.Kind.STDERR, new String(frame.body, UTF_8)));
      case "omitted" ->
          sink.omitted(Math.max(0, Math.min(1L << 50, frame.header.path("bytes").asLong())));
      case "input" -> {
        awaitsInput = true;
        sink.input(
            Text.shorten(frame.header.path("prompt").asText(), 4000),
            line -> {
              awaitsInput = false;
              outbox.send(TaskFrames.answer(frame.id(), line));
            });
      }
      case "chunk" ->
          sink.chunk(
              frame.header.path("restart").asBoolean(),
              frame.body,
              bytes ->
                  outbox.sendBulk(new Frame(Frame.header("answer", frame.id()), bytes.clone())));
      case "result" -> {
        if (current.task.kind() == Task.Kind.CELL) {
          usageReports.cellEnded(frame);
        }
        finish(TaskFrames.outcome(frame, current.task.kind()));
      }
      default -> sink.output(TaskFrames.bundle(frame));
    }
  }

  @Override
  public String incarnation() {
    return incarnation;
  }

  @Override
  public void submit(Task task, TaskSink sink) {
    running.set(new Running(task, sink));
    Frame request = TaskFrames.request(task);
    if (host instanceof StreamHost stream) {
      outbox.send(request, stream);
    } else {
      outbox.send(request);
    }
  }

  @Override
  public void interrupt(String taskId) {
    awaitsInput = false;
    outbox.send(new Frame("interrupt", taskId));
  }

  @Override
  public void offer(Set<Service> services, Consumer<Connection> acceptor) {
    streams.offer(services, acceptor);
  }

  @Override
  public Workspace workspace() {
    return workspace;
  }

  @Override
  public void install(ApplicationCode code) {
    new CodeInstaller(transfers, workspace).install(code);
  }

  @Override
  public void bind(EnvironmentRequest request) {
    outbox.send(new Frame(lease("lease", request)));
    usageReports.restart();
    host.bind(request);
  }

  @Override
  public Usage usage() {
    return usageReports.totals();
  }

  @Override
  public void onIdleCpuExceeded(Consumer<IdleCpuAction> listener) {
    usageReports.onIdleCpuExceeded(listener);
  }

  @Override
  public CompletionStage<String> ended() {
    return ended.minimalCompletionStage();
  }

  @Override
  public void destroy() {
    usageReports.awaitLast();
    ended.complete("it was ended");
    host.destroy();
  }
}
