package dev.langchain4j.sandbox.benchmarks.soak;

import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.HUNG_CALLS;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.WRONG_ANSWERS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.langchain4j.sandbox.benchmarks.soak.Request.Action;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Takes conversations through cells, uploads and deletions, in bursts, on either of two JVMs. */
final class StoredLoad {
  static final int AT_ONCE = 6;

  private static final int BURST = 40;
  private static final int STEPS_IN_TURN = 4;
  private static final double UPLOAD_CHANCE = 0.15;
  private static final double DELETION_CHANCE = 0.15;
  private static final double MOVE_CHANCE = 0.25;
  private static final double IN_TURN_CHANCE = 0.1;
  private static final int RETRY_MILLIS = 250;

  /** What a killed container or worker, or an absent engine, may cause. */
  private static final Set<String> EXCUSED =
      Set.of("UNAVAILABLE", "START_FAILED", "LOST", "CRASHED");

  private static final Set<String> EXCUSED_BY_A_SIGNAL =
      Set.of(Reply.UNANSWERED, "CLOSED", "CANCELLED", "INTERRUPTED");

  private final List<ApplicationProcess> jvms;
  private final List<StoredConversation> waiting;
  private final StoreInspector inspector;
  private final Findings findings;
  private final Events events;
  private final Random random = new Random();
  private final Map<StoredConversation, ApplicationProcess> servedBy = new ConcurrentHashMap<>();
  private volatile boolean stopped;

  /** {@code jvms} is thread-safe, and one of them at a time is replaced. */
  StoredLoad(
      List<ApplicationProcess> jvms,
      List<StoredConversation> conversations,
      StoreInspector inspector,
      Findings findings,
      Events events) {
    this.jvms = jvms;
    this.waiting = new ArrayList<>(conversations);
    this.inspector = inspector;
    this.findings = findings;
    this.events = events;
  }

  /** Serves one burst after another until {@link #stop}, or until a call hangs. */
  void serve() throws IOException, InterruptedException {
    while (!stopped) {
      StoredConversation conversation = take();
      try {
        burst(conversation);
      } catch (TimeoutException e) {
        findings.add(HUNG_CALLS, conversation.id() + " had no answer in time");
        stop();
      }
      putBack(conversation);
    }
  }

  void stop() {
    stopped = true;
  }

  private synchronized StoredConversation take() {
    return waiting.remove(random.nextInt(waiting.size()));
  }

  private synchronized void putBack(StoredConversation conversation) {
    waiting.add(conversation);
  }

  private boolean happens(double chance) {
    return random.nextDouble() < chance;
  }

  private void burst(StoredConversation conversation)
      throws IOException, InterruptedException, TimeoutException {
    boolean inTurn = happens(IN_TURN_CHANCE);
    for (int step = 0; step < (inTurn ? STEPS_IN_TURN : BURST); step++) {
      boolean move = inTurn || (step == 0 && happens(MOVE_CHANCE));
      perform(happens(UPLOAD_CHANCE) ? Action.UPLOAD : Action.RUN, conversation, move);
    }
    if (happens(DELETION_CHANCE)) {
      inspector.inspect(conversation); // This deletion would hide what the last one left.
      perform(Action.DELETE, conversation, random.nextBoolean());
    }
  }

  /** Tries until it succeeds. With {@code move}, it begins on the JVM that did not serve last. */
  void perform(Action action, StoredConversation conversation, boolean move)
      throws InterruptedException, TimeoutException {
    long start = System.nanoTime();
    for (boolean first = true; ; first = false) {
      ApplicationProcess last = servedBy.get(conversation);
      ApplicationProcess jvm = choose(last, move && first);
      Reply reply = attempt(action, conversation, jvm);
      servedBy.put(conversation, jvm);
      if (reply.succeeded()) {
        if (action != Action.DELETE && last != null && !last.equals(jvm) && !last.isSignalled()) {
          events.add(Events.Kind.HANDOVERS_BETWEEN_LIVE_JVMS);
        }
        return;
      }
      judgeFailure(action, conversation, jvm, reply);
      if (System.nanoTime() - start > SECONDS.toNanos(LoadGenerator.HUNG_SECONDS)) {
        throw new TimeoutException();
      }
      Thread.sleep(RETRY_MILLIS);
    }
  }

  private ApplicationProcess choose(@Nullable ApplicationProcess last, boolean move) {
    List<ApplicationProcess> live = jvms.stream().filter(jvm -> !jvm.isSignalled()).toList();
    List<ApplicationProcess> wanted =
        live.stream().filter(jvm -> jvm.equals(last) != move).toList();
    List<ApplicationProcess> choices = wanted.isEmpty() ? live : wanted;
    return choices.get(random.nextInt(choices.size()));
  }

  private Reply attempt(Action action, StoredConversation conversation, ApplicationProcess jvm)
      throws InterruptedException, TimeoutException {
    Reply reply;
    Events.Kind success;
    switch (action) {
      case RUN -> {
        reply = jvm.call(action, conversation.id(), "", conversation.nextCell(jvm::isKilled));
        conversation.cellEnded(reply);
        success = Events.Kind.CELLS_ANSWERED;
      }
      case UPLOAD -> {
        StoredConversation.Upload upload = conversation.nextUpload(jvm::isKilled);
        reply = jvm.call(action, conversation.id(), upload.path(), upload.content());
        conversation.uploadEnded(reply);
        success = Events.Kind.UPLOADS;
      }
      case DELETE -> {
        reply = jvm.call(action, conversation.id(), "", "");
        if (reply.succeeded()) {
          conversation.deleted();
        }
        success = Events.Kind.DELETIONS;
      }
      default -> throw new IllegalArgumentException(action + " is no step of a conversation");
    }
    if (reply.succeeded()) {
      events.add(success);
    }
    return reply;
  }

  private void judgeFailure(
      Action action, StoredConversation conversation, ApplicationProcess jvm, Reply reply) {
    String detail = "%s of %s got %s".formatted(action, conversation.id(), reply);
    if (reply.outcome().equals("TIMED_OUT")) {
      findings.add(HUNG_CALLS, detail);
    } else if (!EXCUSED.contains(reply.outcome())
        && !(jvm.isSignalled() && EXCUSED_BY_A_SIGNAL.contains(reply.outcome()))) {
      findings.add(WRONG_ANSWERS, detail);
    }
  }
}
