package dev.langchain4j.sandbox.docker;

import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.dockerjava.transport.DockerHttpClient.Request;
import com.github.dockerjava.transport.DockerHttpClient.Response;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What an attach over TCP adds to {@link SocketAttachTest}. {@link TlsIT} has a real engine. */
@Timeout(60)
class TcpAttachTest {
  private static final byte[] UPGRADED = "HTTP/1.1 101 UPGRADED\r\n\r\n".getBytes(US_ASCII);

  private SocketAttach attach;

  private CompletableFuture<Response> attachTo(Endpoint endpoint, int stdinBytes) {
    attach = new SocketAttach(new EngineSocket.Tcp(endpoint.address(), endpoint.tls()));
    Request request =
        Request.builder()
            .method(Request.Method.POST)
            .path("/containers/c/attach")
            .hijackedInput(new ByteArrayInputStream(new byte[stdinBytes]))
            .build();
    return inBackground(() -> attach.execute(request));
  }

  private static List<String> readHead(Socket engine) throws IOException {
    return new BufferedReader(new InputStreamReader(engine.getInputStream(), US_ASCII))
        .lines()
        .takeWhile(line -> !line.isEmpty())
        .toList();
  }

  @AfterEach
  void close() {
    attach.close();
  }

  @Test
  void should_send_the_host_and_the_path_of_the_address() throws IOException {
    try (ServerSocket server =
        new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}))) {
      String host = "127.0.0.1:" + server.getLocalPort();
      CompletableFuture<Response> response = attachTo(Endpoint.parse(host + "/docker/", null), 3);
      try (Socket engine = server.accept()) {
        assertThat(readHead(engine))
            .startsWith("POST /docker/containers/c/attach HTTP/1.1", "Host: " + host);
        engine.getOutputStream().write(UPGRADED);

        assertThat(response.join().getStatusCode()).isEqualTo(200);
        assertThat(engine.getInputStream().readNBytes(3)).hasSize(3);
      }
    }
  }

  @Test
  void should_refuse_a_trusted_certificate_for_another_host(@TempDir Path folder) throws Exception {
    try (ServerSocket server = TestCertificates.listen(folder)) {
      CompletableFuture<Response> response =
          attachTo(Endpoint.parse("localhost:" + server.getLocalPort(), folder), 3);
      try (Socket engine = server.accept()) {
        assertThatThrownBy(() -> engine.getInputStream().read()).isInstanceOf(IOException.class);
      }

      assertThatThrownBy(response::join)
          .rootCause()
          .isInstanceOf(CertificateException.class)
          .hasMessageContaining("localhost");
    }
  }

  @Test
  void should_close_while_the_engine_takes_no_more_stdin(@TempDir Path folder) throws Exception {
    try (ServerSocket server = TestCertificates.listen(folder)) {
      CompletableFuture<Response> response =
          attachTo(Endpoint.parse("127.0.0.1:" + server.getLocalPort(), folder), 32 << 20);
      try (Socket engine = server.accept()) {
        assertThat(readHead(engine)).isNotEmpty();
        engine.getOutputStream().write(UPGRADED);
        assertThat(engine.getInputStream().read()).isZero();

        response.join().close();

        assertThatThrownBy(() -> response.join().getBody().read()).isInstanceOf(IOException.class);
      }
    }
  }
}
