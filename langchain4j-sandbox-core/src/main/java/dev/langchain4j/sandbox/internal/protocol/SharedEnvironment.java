package dev.langchain4j.sandbox.internal.protocol;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.SupervisorHost;
import java.net.ProtocolException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** An environment whose supervisor other instances may be attached to as well. */
final class SharedEnvironment extends SupervisedEnvironment {
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

  volatile boolean detached;

  private final boolean polled;
  private volatile @Nullable Thread transport;
  private volatile boolean shareable;
  private volatile boolean attached;
  private volatile boolean queued;
  private volatile boolean leftToOthers;

  SharedEnvironment(SupervisorSettings settings, SupervisorHost host, Transfers.Limits limits) {
    super(settings.incarnation(), host, limits);
    this.shareable = settings.request().shareable();
    this.polled = limits.equals(Transfers.POLLED);
  }

  /** The supervisor forgets this instance once it has not heard from it for {@code silence}. */
  void start(ObjectNode startHeader, Duration silence, Runnable transport) {
    outbox.send(new Frame(startHeader.put("silenceMillis", silence.toMillis())));
    this.transport = Threads.start("stream", transport);
  }

  /** Sleeps, but not past the environment's end. */
  void pause(Duration duration) {
    Threads.await(ended, duration);
  }

  void forgotten() {
    unreachable(
        new SandboxException(
            Reason.BUSY, "The sandbox has too many instances attached, or has forgotten this one"));
  }

  @Override
  boolean isReplaceable() {
    return shareable && refusal == null && (saidBye || host.endCause().isPresent());
  }

  void unreachable(@Nullable SandboxException reason) {
    unusable("the connection to it was lost", reason);
  }

  /** Ends this instance's use of the sandbox, which may still serve the others. */
  private void unusable(String cause, @Nullable SandboxException reason) {
    if (!ended.isDone()) {
      leftToOthers = shareable;
      refusal = reason;
      ended.complete(cause);
    }
  }

  @Override
  void receive(Frame frame) throws ProtocolException {
    switch (frame.type()) {
      case "hello" -> greet(frame);
      case "queued", "started" -> {
        queued = frame.type().equals("queued");
        answeredBy(frame).sink().restartClock();
      }
      case "result" -> {
        queued = false;
        super.receive(frame);
      }
      default -> super.receive(frame);
    }
  }

  private void greet(Frame hello) throws ProtocolException {
    int version = hello.header.path("version").asInt();
    if (version == PROTOCOL_VERSION) {
      attached = hello.header.path("attached").asBoolean();
      super.receive(hello);
      return;
    }
    unusable(
        "it speaks another protocol",
        new SandboxException(
            Reason.UNSUPPORTED,
            "The sandbox speaks protocol version %d, and this library %d. Evict its conversation"
                .formatted(version, PROTOCOL_VERSION)));
  }

  @Override
  public boolean attached() {
    return attached;
  }

  @Override
  public void ready() {
    outbox.send(new Frame("ready", ""));
  }

  @Override
  public boolean interruptOthers() {
    return shareable && (queued || !hasTask()) && workspace.askJson("stop", ".").asBoolean();
  }

  @Override
  public void bind(EnvironmentRequest request) {
    super.bind(request);
    shareable = request.shareable();
  }

  /** A failure to attach leaves it alive, since another instance may still be setting it up. */
  @Override
  void abort() {
    leftToOthers |= shareable && !ended.isDone();
    destroy();
  }

  @Override
  public void detach() {
    usageReports.awaitLast();
    detached |= !ended.isDone();
    ended.complete("this instance let go of it");
    if (transport != null) {
      Threads.join(transport, CLOSE_TIMEOUT);
    }
  }

  @Override
  public void destroy() {
    if (leftToOthers) {
      detach();
      return;
    }
    if (!polled && greeted.getNow(false)) {
      // The host may take seconds to end it, in which another instance could still use it.
      outbox.send(new Frame("quit", ""));
      pause(CLOSE_TIMEOUT);
    }
    super.destroy();
  }
}
