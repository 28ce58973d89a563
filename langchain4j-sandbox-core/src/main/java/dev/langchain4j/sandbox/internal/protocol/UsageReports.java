package dev.langchain4j.sandbox.internal.protocol;

import dev.langchain4j.sandbox.IdleCpuAction;
import dev.langchain4j.sandbox.Usage;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.UsageJson;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the totals that a supervisor has reported, and passes on what it did about CPU time between
 * cells. The reports are untrusted: totals never fall, and an action is passed on once for a cell.
 */
final class UsageReports {
  private static final Duration LAST_REPORT_TIMEOUT = Duration.ofSeconds(1);
  private static final String LAST_REPORT = "last";

  private final Outbox outbox;
  private final CompletableFuture<Boolean> lastReport = new CompletableFuture<>();
  private final Set<IdleCpuAction> passedOn = ConcurrentHashMap.newKeySet();
  private volatile Consumer<IdleCpuAction> listener = action -> {};
  private Usage totals = Usage.unknown();

  /** Until the report with this id, reports count from before the sandbox left the warm pool. */
  private @Nullable String firstOfLease;

  UsageReports(Outbox outbox, CompletableFuture<String> ended) {
    this.outbox = outbox;
    Threads.when(ended, cause -> lastReport.complete(false));
  }

  synchronized Usage totals() {
    return totals;
  }

  void onIdleCpuExceeded(Consumer<IdleCpuAction> listener) {
    this.listener = listener;
  }

  void cellEnded(Frame result) {
    update(result);
    passedOn.clear();
  }

  /** Takes a frame of the type {@code usage}. */
  void receive(Frame report) throws ProtocolException {
    update(report);
    if (report.id().equals(LAST_REPORT)) {
      lastReport.complete(true);
    }
    TaskFrames.idleCpuAction(report).filter(passedOn::add).ifPresent(listener);
  }

  /** Takes the totals of any frame that may have them. */
  synchronized void update(Frame frame) {
    if (firstOfLease == null || firstOfLease.equals(frame.id())) {
      firstOfLease = null;
      totals = larger(totals, UsageJson.read(frame.header.path("totals")));
    }
  }

  /** Call it after sending a {@code lease}, at which the supervisor counts from zero again. */
  void restart() {
    String id = UUID.randomUUID().toString();
    synchronized (this) {
      firstOfLease = id;
      totals =
          Usage.of(
              totals.cpuTime().isPresent() ? Duration.ZERO : null,
              totals.peakMemoryBytes().isPresent() ? 0L : null);
    }
    outbox.send(new Frame("usage", id));
  }

  /** Asks for the final totals and waits briefly, unless this supervisor has never had any. */
  void awaitLast() {
    if (!lastReport.isDone() && !totals().equals(Usage.unknown())) {
      outbox.send(new Frame("usage", LAST_REPORT));
      Threads.await(lastReport, LAST_REPORT_TIMEOUT);
      lastReport.complete(false);
    }
  }

  private static Usage larger(Usage first, Usage second) {
    Optional<Duration> cpu =
        first.cpuTime().filter(time -> time.compareTo(second.cpuTime().orElse(time)) > 0);
    long peak = Math.max(first.peakMemoryBytes().orElse(-1), second.peakMemoryBytes().orElse(-1));
    return Usage.of(
        cpu.or(second::cpuTime).or(first::cpuTime).orElse(null), peak < 0 ? null : peak);
  }
}
