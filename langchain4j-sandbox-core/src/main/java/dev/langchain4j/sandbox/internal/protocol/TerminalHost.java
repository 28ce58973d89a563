package dev.langchain4j.sandbox.internal.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.ExecHost;
import dev.langchain4j.sandbox.spi.MachineHost;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * Starts each relay from a shell in a machine's terminal. It types one short line, which replaces
 * the shell with {@code machine.py}, and sends the relay's arguments once the terminal is raw.
 */
public final class TerminalHost implements ExecHost {
  private static final String COMMAND =
      " exec python3 -I -S /run/langchain4j-sandbox/machine.py relay\n";

  // Neither a greeting nor the echo of the command holds a NUL.
  private static final String RUNNING = "\0RUNNING\n";
  private static final String ENDED = "\0ENDED\n";
  private static final long SILENCE_MILLIS = 2000;
  private static final long LINGER_MILLIS = 500;
  private static final int KEPT_CHARACTERS = 500;

  private final MachineHost machine;
  private final BooleanSupplier hasEnded;
  private final Duration timeout;
  private volatile boolean ended;

  public TerminalHost(MachineHost machine, BooleanSupplier hasEnded, Duration timeout) {
    this.hasEnded = hasEnded;
    this.machine = machine;
    this.timeout = timeout;
  }

  @Override
  public Input exec(List<String> arguments, Output output) {
    Handshake handshake = new Handshake(output);
    Input terminal = machine.openTerminal(handshake);
    try {
      terminal.write(UTF_8.encode(COMMAND));
      await(handshake.isRaw, handshake);
      terminal.write(UTF_8.encode(Json.MAPPER.writeValueAsString(arguments) + "\n"));
      await(handshake.relayAnswered, handshake);
      return new LingeringInput(terminal);
    } catch (IOException e) {
      terminal.close();
      throw new SandboxException(
          Reason.UNAVAILABLE, "The terminal did not reach the sandbox: " + e.getMessage(), e);
    }
  }

  /** A service may keep a terminal open after its process has gone, so silence is looked into. */
  private void await(CompletableFuture<Boolean> step, Handshake handshake) throws IOException {
    long deadline = System.nanoTime() + timeout.toNanos();
    do {
      step.copy().completeOnTimeout(false, SILENCE_MILLIS, MILLISECONDS).join();
      if (!step.isDone() && hasEnded.getAsBoolean()) {
        ended = true;
      }
    } while (!step.isDone() && !ended && deadline - System.nanoTime() > 0);
    if (!step.getNow(false)) {
      throw new IOException("it printed " + Text.line(handshake.printed, KEPT_CHARACTERS));
    }
  }

  @Override
  public Optional<String> endCause() {
    return machine.endCause().or(() -> ended ? Optional.of("its process ended") : Optional.empty());
  }

  @Override
  public void bind(EnvironmentRequest request) {
    machine.bind(request);
  }

  @Override
  public void destroy() {
    machine.destroy();
  }

  /**
   * A terminal that is hung up discards its unread input. The last packet says that this instance
   * has left, and without it the supervisor would keep others waiting for this one.
   */
  private record LingeringInput(Input terminal) implements Input {
    @Override
    public void write(ByteBuffer bytes) throws IOException {
      terminal.write(bytes);
    }

    @Override
    public void close() {
      CompletableFuture.delayedExecutor(LINGER_MILLIS, MILLISECONDS).execute(terminal::close);
    }
  }

  /** Drops what the shell prints, and passes on what follows. */
  private final class Handshake implements Output {
    final CompletableFuture<Boolean> isRaw = new CompletableFuture<>();
    final CompletableFuture<Boolean> relayAnswered = new CompletableFuture<>();
    volatile String printed = "";

    private final Output relay;

    Handshake(Output relay) {
      this.relay = relay;
    }

    @Override
    public void stdout(ByteBuffer bytes) {
      if (isRaw.getNow(false)) {
        relay.stdout(bytes);
        relayAnswered.complete(true);
        return;
      }
      // Nothing follows either mark until the relay has been given its arguments.
      String all = printed + ISO_8859_1.decode(bytes);
      printed = all.substring(Math.max(0, all.length() - KEPT_CHARACTERS));
      if (all.endsWith(RUNNING)) {
        isRaw.complete(true);
      } else if (all.endsWith(ENDED)) {
        ended = true;
        isRaw.complete(false);
      }
    }

    @Override
    public void stderr(ByteBuffer bytes) {
      relay.stderr(bytes);
    }

    @Override
    public void closed() {
      isRaw.complete(false);
      relayAnswered.complete(false);
      relay.closed();
    }
  }
}
