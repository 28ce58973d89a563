package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.dockerjava.api.exception.DockerException;
import com.github.dockerjava.transport.DockerHttpClient.Request;
import com.github.dockerjava.transport.DockerHttpClient.Response;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class SocketAttachTest {
  private static final String STDIN = "0123456789".repeat(100_000);

  private ServerSocketChannel server;
  private SocketChannel engine;
  private InputStream received;
  private SocketAttach attach;
  private CompletableFuture<Response> response;

  @BeforeEach
  void receiveTheRequest(@TempDir Path folder) throws IOException {
    Path path = folder.resolve("s");
    server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    server.bind(UnixDomainSocketAddress.of(path));
    attach = new SocketAttach(new UnixSocket(path));
    Request request =
        Request.builder()
            .method(Request.Method.POST)
            .path("/containers/c/attach?stdin=true")
            .hijackedInput(new ByteArrayInputStream(STDIN.getBytes(US_ASCII)))
            .build();
    response = CompletableFuture.supplyAsync(() -> attach.execute(request));
    engine = server.accept();
    received = Channels.newInputStream(engine);
    String head = "";
    while (!head.endsWith("\r\n\r\n")) {
      head += (char) received.readNBytes(1)[0];
    }
    assertThat(head).startsWith("POST /containers/c/attach?stdin=true HTTP/1.1\r\n");
  }

  @AfterEach
  void close() throws IOException {
    attach.close();
    engine.close();
    server.close();
  }

  @Test
  void should_carry_stdin_and_the_output_that_came_with_the_headers() throws IOException {
    engine.write(US_ASCII.encode("HTTP/1.1 101 UPGRADED\r\nUpgrade: tcp\r\n\r\nearly"));

    assertThat(response.join().getBody().readNBytes(5)).asString(US_ASCII).isEqualTo("early");
    assertThat(received.readNBytes(STDIN.length())).isEqualTo(STDIN.getBytes(US_ASCII));
  }

  @Test
  void should_name_a_refusal_and_send_no_stdin() throws IOException {
    engine.write(US_ASCII.encode("HTTP/1.1 404 Not Found\r\n\r\n"));

    assertThatThrownBy(response::join).hasRootCauseMessage("it answered HTTP/1.1 404 Not Found");
    assertThat(received.readAllBytes()).isEmpty();
  }

  @Test
  void should_pass_on_the_status_and_the_reason_of_a_refusal() throws IOException {
    String body = "{\"message\":\"no python3\"}";
    engine.write(
        US_ASCII.encode(
            "HTTP/1.1 500 Oops\r\nContent-Length: " + body.length() + "\r\n\r\n" + body));

    assertThatThrownBy(response::join)
        .cause()
        .isInstanceOfSatisfying(
            DockerException.class,
            refusal -> {
              assertThat(refusal.getHttpStatus()).isEqualTo(500);
              assertThat(Engine.explain(refusal)).isEqualTo("no python3");
            });
    assertThat(received.readAllBytes()).isEmpty();
  }

  @Test
  void should_refuse_headers_without_an_end() throws IOException {
    engine.write(US_ASCII.encode("HTTP/1.1 101 " + "x".repeat(16 << 10)));

    assertThatThrownBy(response::join).rootCause().hasMessageContaining("headers are over");
  }

  @Test
  void should_stop_waiting_for_a_silent_engine_when_closed() {
    attach.close();

    assertThatThrownBy(response::join).rootCause().isInstanceOf(ClosedChannelException.class);
  }
}
