package dev.langchain4j.sandbox.benchmarks.soak;

import static dev.langchain4j.sandbox.benchmarks.soak.Events.Kind.CELLS_ANSWERED;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.HUNG_CALLS;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.LEFTOVER_CONTAINERS;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.LEFTOVER_DESCRIPTORS;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.LEFTOVER_THREADS;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.WRONG_ANSWERS;

import dev.langchain4j.sandbox.benchmarks.soak.Request.Action;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;

/**
 * The part of scripts/soak that has a store. Two other JVMs serve; this one disturbs and judges.
 */
public final class StoredSoak {
  private static final int CONVERSATIONS = 16;

  private final Findings findings = new Findings(System.out);
  private final Events events = new Events();
  private final List<ApplicationProcess> jvms = new CopyOnWriteArrayList<>();
  private final List<StoredConversation> conversations =
      IntStream.range(0, CONVERSATIONS)
          .mapToObj(i -> new StoredConversation("user-" + i, findings, events))
          .toList();
  private final StoreAddress store = StoreAddress.fromEnvironment();
  private final StoreInspector inspector = new StoreInspector(store.open(), findings);
  private final StoredLoad load = new StoredLoad(jvms, conversations, inspector, findings, events);
  private final PrivateEngine engine;
  private final int cells;

  private StoredSoak(PrivateEngine engine, int cells) {
    this.engine = engine;
    this.cells = cells;
  }

  /** Takes the path of scripts/engine, the engine's folder and the number of cells. */
  public static void main(String[] arguments)
      throws ExecutionException, InterruptedException, IOException {
    PrivateEngine engine = new PrivateEngine(Path.of(arguments[0]), Path.of(arguments[1]));
    System.exit(new StoredSoak(engine, Integer.parseInt(arguments[2])).run() ? 0 : 1);
  }

  private boolean run() throws ExecutionException, InterruptedException, IOException {
    long start = System.nanoTime();
    ExecutorService threads = Executors.newFixedThreadPool(StoredLoad.AT_ONCE);
    try {
      jvms.add(startJvm());
      jvms.add(startJvm());
      disturb(threads);
      finish();
    } catch (TimeoutException e) {
      findings.add(HUNG_CALLS, e + " at " + List.of(e.getStackTrace()));
    } finally {
      load.stop();
      threads.shutdownNow();
    }
    System.out.printf(
        "%s conversations on two JVMs in %s s%n",
        CONVERSATIONS, Duration.ofNanos(System.nanoTime() - start).toSeconds());
    for (Events.Kind kind : Events.Kind.values()) {
      System.out.println(kind.label() + ": " + events.count(kind));
    }
    findings.printCounts(Findings.Kind.values());
    if (!events.neverHappened().isEmpty()) {
      System.out.println("This run shows too little, since it had no " + events.neverHappened());
    }
    return findings.isEmpty() && events.neverHappened().isEmpty();
  }

  private ApplicationProcess startJvm() throws IOException, InterruptedException, TimeoutException {
    return ApplicationProcess.start(store, engine.log());
  }

  /**
   * Whether a kill loses work is chance, so a run goes on until one has, for up to thrice as long.
   */
  private boolean isEnough() {
    return events.count(CELLS_ANSWERED) >= (events.neverHappened().isEmpty() ? cells : 3 * cells);
  }

  private void disturb(ExecutorService threads)
      throws ExecutionException, InterruptedException, TimeoutException {
    List<Future<?>> users = new ArrayList<>();
    for (int i = 0; i < StoredLoad.AT_ONCE; i++) {
      users.add(
          threads.submit(
              () -> {
                load.serve();
                return true;
              }));
    }
    StoredFaults faults = new StoredFaults(engine, jvms, this::startJvm, conversations, events);
    int nextFault = StoredFaults.CELLS_BETWEEN;
    while (!isEnough() && users.stream().noneMatch(Future::isDone)) {
      if (events.count(CELLS_ANSWERED) >= nextFault) {
        faults.causeNext();
        nextFault = events.count(CELLS_ANSWERED) + StoredFaults.CELLS_BETWEEN;
      } else {
        Thread.sleep(20);
      }
    }
    load.stop();
    for (Future<?> user : users) {
      user.get(); // Each of its calls is bounded.
    }
    faults.stopSpare();
  }

  /** Judges each conversation's last steps, deletes half of them, and looks for what is left. */
  private void finish() throws InterruptedException, IOException, TimeoutException {
    List<StoredConversation> kept = conversations.subList(0, CONVERSATIONS / 2);
    for (StoredConversation conversation : conversations) {
      load.perform(Action.RUN, conversation, false);
      if (!kept.contains(conversation)) {
        inspector.inspect(conversation);
        load.perform(Action.DELETE, conversation, true);
      }
    }
    for (ApplicationProcess jvm : jvms) {
      ask(jvm, Action.CLOSE);
      ask(jvm, Action.LIST_LEFTOVER_THREADS).forEach(one -> findings.add(LEFTOVER_THREADS, one));
      ask(jvm, Action.LIST_LEFTOVER_DESCRIPTORS)
          .forEach(one -> findings.add(LEFTOVER_DESCRIPTORS, one));
    }
    // Before the JVMs end, since their containers would end with them.
    LeakDetector.leftoverContainers(engine).forEach(one -> findings.add(LEFTOVER_CONTAINERS, one));
    for (ApplicationProcess jvm : jvms) {
      jvm.terminate();
    }
    for (StoredConversation conversation : conversations) {
      if (!inspector.inspect(conversation) && kept.contains(conversation)) {
        findings.add(WRONG_ANSWERS, "the store has nothing of " + conversation.id());
      }
    }
  }

  private List<String> ask(ApplicationProcess jvm, Action action)
      throws InterruptedException, TimeoutException {
    Reply reply = jvm.call(action);
    if (!reply.succeeded()) {
      findings.add(WRONG_ANSWERS, action + " got " + reply);
    }
    return reply.notes();
  }
}
