package dev.langchain4j.sandbox.benchmarks.soak;

import static dev.langchain4j.sandbox.benchmarks.soak.Events.Kind.CONTAINERS_KILLED;
import static dev.langchain4j.sandbox.benchmarks.soak.Events.Kind.ENGINE_RESTARTS;
import static dev.langchain4j.sandbox.benchmarks.soak.Events.Kind.JVMS_KILLED;
import static dev.langchain4j.sandbox.benchmarks.soak.Events.Kind.JVMS_TERMINATED;
import static dev.langchain4j.sandbox.benchmarks.soak.Events.Kind.WORKERS_KILLED;

import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;

/**
 * Breaks things in a soak with a store, one at a time. It tells each conversation of a crash that
 * hits it, so that no other conversation's loss is excused.
 */
final class StoredFaults {
  static final int CELLS_BETWEEN = 150;
  private static final int FIRST_RESTART = 10;
  private static final int RESTART_EVERY = 30;

  private final PrivateEngine engine;
  private final List<ApplicationProcess> jvms;
  private final Callable<ApplicationProcess> launcher;
  private final List<StoredConversation> conversations;
  private final Events events;
  private final Random random = new Random();
  private int turn;

  /** Started ahead of its need, or there would be only one JVM for much of the run. */
  private Future<ApplicationProcess> spare;

  StoredFaults(
      PrivateEngine engine,
      List<ApplicationProcess> jvms,
      Callable<ApplicationProcess> launcher,
      List<StoredConversation> conversations,
      Events events) {
    this.engine = engine;
    this.jvms = jvms;
    this.launcher = launcher;
    this.conversations = conversations;
    this.events = events;
    spare = startSpare();
  }

  private Future<ApplicationProcess> startSpare() {
    FutureTask<ApplicationProcess> start = new FutureTask<>(launcher);
    new Thread(start, "soak-spare").start();
    return start;
  }

  void stopSpare() throws ExecutionException, InterruptedException, TimeoutException {
    spare.get().terminate();
  }

  void causeNext() throws ExecutionException, InterruptedException, TimeoutException {
    if (++turn % RESTART_EVERY == FIRST_RESTART) {
      spare.get(); // It cannot start without the engine.
      conversations.forEach(StoredConversation::crashBegins);
      engine.restart();
      conversations.forEach(StoredConversation::crashEnded);
      events.add(ENGINE_RESTARTS);
      return;
    }
    switch (turn % 6) {
      case 0 -> replaceJvm(JVMS_TERMINATED);
      case 3 -> replaceJvm(JVMS_KILLED);
      case 1, 4 -> crashOne(engine::killContainer, CONTAINERS_KILLED);
      default -> crashOne(engine::killWorkers, WORKERS_KILLED);
    }
  }

  /** The other JVM takes its conversations over meanwhile, as in a rolling deployment. */
  private void replaceJvm(Events.Kind how)
      throws ExecutionException, InterruptedException, TimeoutException {
    ApplicationProcess next = spare.get();
    int index = random.nextInt(jvms.size());
    if (how == JVMS_KILLED) {
      jvms.get(index).kill();
    } else {
      jvms.get(index).terminate();
    }
    events.add(how);
    next.call(Request.Action.SWEEP); // As it would have, had it started now.
    jvms.set(index, next);
    spare = startSpare();
  }

  private void crashOne(Predicate<String> kill, Events.Kind kind) {
    List<PrivateEngine.Container> running = engine.runningContainersBy(Application.CONVERSATION);
    if (running.isEmpty()) {
      return;
    }
    PrivateEngine.Container victim = running.get(random.nextInt(running.size()));
    StoredConversation conversation =
        conversations.stream()
            .filter(one -> one.id().equals(victim.metadata()))
            .findFirst()
            .orElseThrow();
    conversation.crashBegins();
    if (kill.test(victim.id())) {
      events.add(kind);
    }
    conversation.crashEnded();
  }
}
