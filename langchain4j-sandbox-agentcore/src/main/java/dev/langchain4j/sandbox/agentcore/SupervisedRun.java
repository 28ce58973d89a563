package dev.langchain4j.sandbox.agentcore;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.spi.TaskSink;
import dev.langchain4j.sandbox.spi.supervisor.SupervisorChannel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries one task to the supervisor and its answers back, until it has ended. */
final class SupervisedRun implements SessionEnvironment.Run, TaskSink {
  private static final long FIRST_WAIT_MILLIS = 250;

  /** An interrupt or a file may have to wait for the exchange before it, so this stays short. */
  private static final long LONGEST_WAIT_MILLIS = 1000;

  private final Session session;
  private final SupervisorChannel channel;
  private final Environment supervisor;
  private final Task task;
  private final TaskSink sink;
  private final Call call;

  /** Room for an interrupt and for the answers to questions that it overtook. */
  private final BlockingQueue<Message> unsent = new ArrayBlockingQueue<>(16);

  private boolean asked;
  private boolean finished;

  SupervisedRun(
      Session session,
      SupervisorChannel channel,
      Environment supervisor,
      Task task,
      TaskSink sink) {
    this.session = session;
    this.channel = channel;
    this.supervisor = supervisor;
    this.task = task;
    this.sink = sink;
    this.call = Call.forTask(session, task.id(), task.timeout());
  }

  /** The caller's deadline bounds this loop: past it, the session is ended. */
  @Override
  public void run() {
    byte[] frames = request();
    boolean mayHaveRun = false;
    boolean clockIsBehind = true;
    long waitMillis = FIRST_WAIT_MILLIS;
    while (!finished) {
      byte[] received;
      try {
        received = call.exchange(frames, Duration.ofMillis(waitMillis));
      } catch (ServiceFault fault) {
        mayHaveRun |= fault.mayHaveRun;
        if (!mayHaveRun) {
          sink.finish(SessionEnvironment.failure(fault));
          return;
        }
        if (!fault.isPassingInSession()) {
          throw fault.toException();
        }
        continue;
      }
      mayHaveRun = true;
      if (clockIsBehind && !call.isWaiting()) {
        clockIsBehind = false;
        sink.restartClock();
      }
      channel.stdout(received, 0, received.length);
      frames = nextFrames();
      waitMillis = Math.min(2 * waitMillis, LONGEST_WAIT_MILLIS);
    }
  }

  private byte[] request() {
    supervisor.submit(task, this);
    try {
      return Message.read(channel.stdin(), Integer.MAX_VALUE).bytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** After a question, an answer that comes at once should not wait for a whole exchange. */
  private byte[] nextFrames() {
    try {
      Message next = unsent.poll(asked && !finished ? LONGEST_WAIT_MILLIS : 0, MILLISECONDS);
      asked = false;
      return next == null ? new byte[0] : next.bytes();
    } catch (InterruptedException e) {
      throw Failures.cancelled(e);
    }
  }

  private void send(Message message) {
    if (!unsent.offer(message)) {
      session.ended.complete("it stopped answering");
    }
  }

  @Override
  public void interrupt() {
    send(new Message(Message.header("interrupt", task.id())));
  }

  @Override
  public void output(Output output) {
    sink.output(output);
  }

  @Override
  public void omitted(long bytes) {
    sink.omitted(bytes);
  }

  @Override
  public void input(String prompt, Consumer<@Nullable String> channelReply) {
    asked = true;
    sink.input(
        prompt,
        line ->
            send(
                new Message(
                    Message.header("answer", task.id()).put("eof", line == null),
                    line == null ? new byte[0] : line.getBytes(UTF_8))));
  }

  @Override
  public void restartClock() {
    sink.restartClock();
  }

  @Override
  public void finish(Outcome outcome) {
    finished = true;
    sink.finish(outcome);
  }
}
