package dev.langchain4j.sandbox.pandastack;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.spi.ExecHost;
import dev.langchain4j.sandbox.spi.SupervisorHost;
import java.io.IOException;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** A shell in a microVM, over a WebSocket whose binary messages are its terminal's bytes. */
record Terminal(WebSocket socket, Duration timeout) implements ExecHost.Input {
  static Terminal open(Api api, String id, SupervisorHost.Output output, Duration timeout) {
    try {
      return new Terminal(api.openTerminal(id, new Reader(output)).join(), timeout);
    } catch (CompletionException e) {
      throw new SandboxException(
          Reason.UNAVAILABLE, "Could not open a terminal in " + id + ": " + e.getCause(), e);
    }
  }

  @Override
  public void write(ByteBuffer bytes) throws IOException {
    try {
      bounded(socket.sendBinary(bytes, true)).join();
    } catch (CompletionException e) {
      socket.abort();
      throw new IOException("The terminal takes no more bytes", e);
    }
  }

  @Override
  public void close() {
    var unused =
        bounded(socket.sendClose(WebSocket.NORMAL_CLOSURE, ""))
            .whenComplete((sent, failure) -> socket.abort());
  }

  private CompletableFuture<WebSocket> bounded(CompletableFuture<WebSocket> sending) {
    return sending.orTimeout(timeout.toMillis(), MILLISECONDS);
  }

  private record Reader(SupervisorHost.Output output) implements WebSocket.Listener {
    @Override
    public @Nullable CompletionStage<?> onBinary(WebSocket socket, ByteBuffer data, boolean last) {
      output.stdout(data);
      socket.request(1);
      return null;
    }

    /** The server sends text only to say why it could not open the terminal. */
    @Override
    public @Nullable CompletionStage<?> onText(WebSocket socket, CharSequence data, boolean last) {
      output.stderr(StandardCharsets.UTF_8.encode(data.toString()));
      socket.request(1);
      return null;
    }

    @Override
    public @Nullable CompletionStage<?> onClose(WebSocket socket, int status, String reason) {
      output.closed();
      return null;
    }

    @Override
    public void onError(WebSocket socket, Throwable error) {
      output.closed();
    }
  }
}
