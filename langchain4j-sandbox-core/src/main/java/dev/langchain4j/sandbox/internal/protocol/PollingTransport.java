package dev.langchain4j.sandbox.internal.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNullElse;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.spi.PollingHost;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries a channel in calls to a service, one at a time. As in {@link ResumableTransport}, each
 * request says how many bytes have passed in each direction, so repeating it loses or doubles
 * nothing. Calls are rationed, so frames collect until somebody needs an answer.
 */
final class PollingTransport implements Runnable {
  private static final Logger log = LoggerFactory.getLogger(PollingTransport.class);
  private static final Set<String> URGENT =
      Set.of("start", "ready", "lease", "interrupt", "answer", "cancel");
  private static final int HEADER_BYTES = 57;

  /** A whole window of a transfer fits. */
  private static final int BATCH_BYTES = 9 << 19;

  // An interrupt or a file may have to wait for the call before it, so a call stays short.
  private static final int FIRST_WAIT_MILLIS = 250;
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(1);

  private final byte[] session = UUID.randomUUID().toString().getBytes(US_ASCII);
  private final SupervisorChannel channel;
  private final SharedEnvironment environment;
  private final PollingHost host;

  /** The frames that are not known to have arrived. */
  private final List<Frame> pending = new ArrayList<>();

  /** How many of those may have arrived. They must be repeated; the rest can be withdrawn. */
  private int inDoubt;

  /** The task that was last collected. One that is still on its way here must not be waited for. */
  private String taskId = "";

  private long sent;
  private long received;
  private long waitMillis = FIRST_WAIT_MILLIS;

  PollingTransport(SupervisorChannel channel, SharedEnvironment environment, PollingHost host) {
    this.channel = channel;
    this.environment = environment;
    this.host = host;
  }

  @Override
  public void run() {
    try {
      long nextPoll = System.nanoTime();
      while (!environment.ended.isDone()) {
        boolean transferWaits = !environment.transfers.waiting().isEmpty();
        boolean urgent = collect();
        // A greeting is awaited as a task's result is. It waits for another instance's set-up.
        boolean task = environment.isRunning(taskId) || !environment.greeted.isDone();
        // A call that lingers would hold up an answer to input(), or a transfer's next window.
        boolean linger =
            task && !environment.awaitsInput && (urgent || environment.transfers.isEmpty());
        long due = linger ? nextPoll : nextPoll + LONGEST_WAIT.toNanos();
        long untilDue = task ? due - System.nanoTime() : Long.MAX_VALUE;
        if (urgent || transferWaits || untilDue <= 0) {
          long wait = linger ? waitMillis : 0;
          long waitEnds = System.nanoTime() + Duration.ofMillis(wait).toNanos();
          call(wait);
          waitMillis = Math.min(2 * waitMillis, LONGEST_WAIT.toMillis());
          nextPoll = System.nanoTime();
          // An answer that came early has news, and more may follow at once.
          if (nextPoll - waitEnds >= 0 && !transferWaits && environment.isRunning(taskId)) {
            nextPoll += Math.min(host.pollDelay().toNanos(), PollingHost.MAX_POLL_DELAY.toNanos());
          }
        } else {
          environment.outbox.await(untilDue);
        }
      }
      if (environment.detached) {
        exchange(Packets.LEAVE, 0, new byte[0]);
      }
    } catch (IOException | SandboxException e) {
      log.debug("A supervisor was not told that this instance has left", e);
    } finally {
      environment.unreachable(null);
    }
  }

  /** Empties the outbox. Returns whether a frame in it should not wait for others. */
  private boolean collect() {
    boolean urgent = false;
    Frame frame;
    while ((frame = environment.outbox.nextFrame()) != null) {
      if (TaskFrames.isRequest(frame)) {
        taskId = frame.id();
        waitMillis = FIRST_WAIT_MILLIS;
        urgent = true;
      } else if (frame.type().equals("cancel")) {
        withdraw(frame.id());
      }
      urgent |= URGENT.contains(frame.type());
      pending.add(frame);
    }
    return urgent;
  }

  private List<Frame> unsent() {
    return pending.subList(inDoubt, pending.size());
  }

  private void withdraw(String id) {
    unsent().removeIf(frame -> frame.id().equals(id) && !frame.type().equals("cancel"));
  }

  private void call(long wait) {
    ByteArrayOutputStream batch = new ByteArrayOutputStream();
    int count = 0;
    while (count < pending.size() && batch.size() < BATCH_BYTES) {
      batch.writeBytes(pending.get(count++).encode());
    }
    try {
      byte[] answer =
          exchange(Packets.DATA, count < pending.size() ? 0 : wait, batch.toByteArray());
      List<Frame> arrived = pending.subList(0, count);
      if (arrived.stream().anyMatch(TaskFrames::isRequest)) {
        environment.restartClock(); // The service's delays and retries are not the cell's time.
      }
      arrived.clear();
      inDoubt = 0;
      sent += batch.size();
      receive(answer);
    } catch (SandboxException e) {
      failed(e);
    } catch (IOException e) {
      inDoubt = count;
      failed(new SandboxException(Reason.UNAVAILABLE, String.valueOf(e.getMessage()), e));
    }
  }

  private byte[] exchange(byte kind, long wait, byte[] frames) throws IOException {
    ByteBuffer request = ByteBuffer.allocate(HEADER_BYTES + frames.length);
    request.put(kind).put(session).putLong(received).putLong(sent).putInt((int) wait);
    return host.exchange(request.put(frames).array());
  }

  private void receive(byte[] answer) {
    ByteBuffer bytes = ByteBuffer.wrap(answer);
    switch (bytes.hasRemaining() ? bytes.get() : 0) {
      case Packets.DATA -> {
        received += bytes.remaining();
        channel.stdout(bytes);
      }
      case Packets.ENDED -> environment.endedItself(US_ASCII.decode(bytes).toString());
      case Packets.GONE -> environment.forgotten();
      default -> environment.ended.complete("it broke the protocol: an answer is of no known kind");
    }
  }

  /** Fails whoever waits, but for a task that may have begun: that has a deadline of its own. */
  private void failed(SandboxException failure) {
    host.endCause().ifPresent(environment.ended::complete);
    if (environment.ended.isDone() || !environment.greeted.isDone()) {
      environment.unreachable(failure);
      return;
    }
    List<Transfer> waiting = environment.transfers.waiting();
    collect();
    for (Transfer transfer : waiting) {
      withdraw(transfer.id);
      transfer.fail(failure);
    }
    if (unsent().stream().anyMatch(TaskFrames::isRequest)) {
      log.warn("A cell was not run. {}", failure.getMessage());
      withdraw(taskId);
      environment.refuseTask(
          requireNonNullElse(failure.getCause(), failure).getClass().getSimpleName());
    }
    environment.pause(Duration.ofMillis(FIRST_WAIT_MILLIS));
  }
}
