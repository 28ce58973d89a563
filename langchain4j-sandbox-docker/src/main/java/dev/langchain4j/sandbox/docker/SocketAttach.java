package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.dockerjava.api.exception.DockerException;
import com.github.dockerjava.transport.DockerHttpClient;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries one attach over a Unix socket or TCP. docker-java's own transport writes stdin 1 kB at a
 * time, and the engine passes each piece on by itself, which about doubles the work of an upload.
 */
final class SocketAttach implements DockerHttpClient {
  private static final Logger log = LoggerFactory.getLogger(SocketAttach.class);

  /** What the engine itself copies at a time. */
  private static final int BUFFER_BYTES = 32 << 10;

  private static final int MOST_HEAD_BYTES = 16 << 10;
  private static final String REQUEST =
      "POST %s%s HTTP/1.1\r\nHost: %s\r\nConnection: Upgrade\r\nUpgrade: tcp\r\nContent-Length: 0\r\n\r\n";

  private static final Pattern REFUSAL =
      Pattern.compile("(?is)HTTP/1.1 ([45]\\d\\d) .*\r\nContent-Length: *(\\d{1,9})\r\n");

  private final EngineSocket socket;

  SocketAttach(EngineSocket socket) {
    this.socket = socket;
  }

  @Override
  public Response execute(Request request) {
    InputStream stdin = Objects.requireNonNull(request.hijackedInput());
    try {
      EngineSocket.Streams streams = socket.connect();
      byte[] start =
          REQUEST.formatted(socket.pathPrefix(), request.path(), socket.host()).getBytes(US_ASCII);
      streams.out().write(start, start.length);
      InputStream output = new BufferedInputStream(streams.in(), BUFFER_BYTES);
      String head = readHead(output);
      if (!head.startsWith("HTTP/1.1 101")) {
        refuse(head, output);
      }
      if (stdin instanceof ContainerInput input) {
        input.isCopiedTo(socket);
      }
      Threads.start("docker-stdin", () -> copy(stdin, streams.out()));
      return new Attached(output, this);
    } catch (IOException e) {
      close();
      throw new UncheckedIOException(e);
    }
  }

  /** Podman sets a container up when it is attached to, so this is where its start fails. */
  private void refuse(String head, InputStream body) throws IOException {
    Matcher refusal = REFUSAL.matcher(head);
    if (!refusal.lookingAt()) {
      throw new ProtocolException(
          "it answered " + Messages.line(head.substring(0, head.indexOf('\r')), 100));
    }
    int length = Math.min(Integer.parseInt(refusal.group(2)), MOST_HEAD_BYTES);
    String message = new String(body.readNBytes(length), UTF_8);
    close();
    throw new DockerException(message, Integer.parseInt(refusal.group(1)));
  }

  private static String readHead(InputStream in) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
      int next = in.read();
      if (next < 0) {
        throw new EOFException("it closed the connection");
      }
      if (head.append((char) next).length() > MOST_HEAD_BYTES) {
        throw new ProtocolException("its answer's headers are over " + MOST_HEAD_BYTES + " bytes");
      }
    }
    return head.toString();
  }

  /** It waits with no buffer, which would be a third of an idle sandbox's heap. */
  private static void copy(InputStream stdin, EngineSocket.Writer out) {
    try {
      for (int first = stdin.read(); first >= 0; first = stdin.read()) {
        byte[] piece = new byte[1 + Math.min(stdin.available(), BUFFER_BYTES - 1)];
        piece[0] = (byte) first;
        out.write(piece, 1 + stdin.readNBytes(piece, 1, piece.length - 1));
      }
    } catch (IOException e) {
      log.debug("A container's stdin broke; the reading side reports the end", e);
    }
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      log.debug("Closing a connection to the engine failed", e);
    }
  }

  private record Attached(InputStream output, SocketAttach attach) implements Response {
    /** docker-java takes the real status, 101, for a failure. */
    @Override
    public int getStatusCode() {
      return 200;
    }

    @Override
    public Map<String, List<String>> getHeaders() {
      return Map.of();
    }

    @Override
    public InputStream getBody() {
      return output;
    }

    @Override
    public void close() {
      attach.close();
    }
  }
}
