package dev.langchain4j.sandbox.benchmarks.soak;

import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.HUNG_CALLS;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.WRONG_ANSWERS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.benchmarks.ToolCalls;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Runs conversations in bursts, some at once, until each has had its answers. */
final class LoadGenerator implements AutoCloseable {
  private static final int AT_ONCE = 12;
  private static final int BURST = 50;
  private static final int RETRY_MILLIS = 250;

  /** Longer than the default capacity, start and cell timeouts together. */
  static final int HUNG_SECONDS = 180;

  /** What a killed container or an absent engine may cause. */
  private static final Set<Reason> EXCUSED =
      Set.of(Reason.UNAVAILABLE, Reason.START_FAILED, Reason.LOST);

  private final ExecutorService threads = Executors.newFixedThreadPool(2 * AT_ONCE);
  private final AtomicInteger answers = new AtomicInteger();
  private final Map<String, Integer> events = new ConcurrentHashMap<>();
  private final List<Conversation> waiting;
  private final ToolCalls tool;
  private final int answersEach;
  private final Findings findings;
  private final Random random;

  LoadGenerator(
      ToolCalls tool,
      List<Conversation> conversations,
      int answersEach,
      Findings findings,
      Random random) {
    this.tool = tool;
    this.waiting = new ArrayList<>(conversations);
    this.answersEach = answersEach;
    this.findings = findings;
    this.random = random;
  }

  Future<Void> start() {
    return CompletableFuture.allOf(
        Stream.generate(() -> CompletableFuture.runAsync(this::serve, threads))
            .limit(AT_ONCE)
            .toArray(CompletableFuture<?>[]::new));
  }

  int answers() {
    return answers.get();
  }

  /** How often the conversations met each effect of the faults. */
  Map<String, Integer> events() {
    return new TreeMap<>(events);
  }

  private void serve() {
    try {
      for (Optional<Conversation> next = take(); next.isPresent(); next = take()) {
        Conversation conversation = next.get();
        if (burst(conversation) && conversation.answers() < answersEach) {
          putBack(conversation);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized Optional<Conversation> take() {
    return waiting.isEmpty()
        ? Optional.empty()
        : Optional.of(waiting.remove(random.nextInt(waiting.size())));
  }

  private synchronized void putBack(Conversation conversation) {
    waiting.add(conversation);
  }

  /** False if the conversation cannot go on. */
  private boolean burst(Conversation conversation) throws InterruptedException {
    int goal = Math.min(answersEach, conversation.answers() + BURST);
    long answeredAt = System.nanoTime();
    while (conversation.answers() < goal) {
      String cell = conversation.nextCell();
      Future<CodeResult> call = threads.submit(() -> tool.runPython(conversation.id(), cell));
      try {
        if (judge(conversation, call.get(HUNG_SECONDS, SECONDS))) {
          answers.incrementAndGet();
          answeredAt = System.nanoTime();
        } else if (System.nanoTime() - answeredAt > SECONDS.toNanos(HUNG_SECONDS)) {
          findings.add(HUNG_CALLS, conversation.id() + " never recovered from a fault");
          return false;
        } else {
          Thread.sleep(RETRY_MILLIS);
        }
      } catch (TimeoutException e) {
        findings.add(HUNG_CALLS, "a call of " + conversation.id() + " did not return");
        return false;
      } catch (ExecutionException e) {
        findings.add(WRONG_ANSWERS, "the tool threw " + e.getCause());
        return false;
      }
    }
    return true;
  }

  /** Whether the cell was answered. */
  private boolean judge(Conversation conversation, CodeResult result) {
    if (result.execution().isEmpty()) {
      SandboxException failure = result.failure().orElseThrow();
      count("calls refused as " + failure.reason());
      if (!EXCUSED.contains(failure.reason())) {
        findings.add(WRONG_ANSWERS, conversation.id() + " got " + failure);
      }
      return false;
    }
    Execution execution = result.execution().get();
    if (execution.stateLost()) {
      count("losses announced");
    }
    switch (execution.status()) {
      case OK -> {
        conversation.answered(execution.stdout(), execution.stateLost());
        return true;
      }
      case CRASHED, LOST -> count("cells " + execution.status());
      case TIMED_OUT -> findings.add(HUNG_CALLS, conversation.id() + " read " + result.text());
      default -> findings.add(WRONG_ANSWERS, conversation.id() + " read " + result.text());
    }
    conversation.brokeOff(execution.stateLost());
    return false;
  }

  private void count(String event) {
    events.merge(event, 1, Integer::sum);
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
