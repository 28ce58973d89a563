package dev.langchain4j.sandbox.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WebDemoIT {
  @TempDir Path folder;

  @Test
  void should_refuse_a_taken_port_and_serve_on_a_free_one() throws Exception {
    int port;
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = taken.getLocalPort();

      DemoRun refused = runOn(port);

      assertThat(refused.status()).isEqualTo(Demos.FAILED);
      assertThat(refused.err()).contains("Port " + port + " is not free", "--port");
    }

    Thread demo = new Thread(() -> runOn(port));
    demo.start();
    try {
      await()
          .atMost(Duration.ofSeconds(60))
          .ignoreExceptionsInstanceOf(IOException.class)
          .untilAsserted(() -> assertThat(settings(port)).contains("\"scripted\":true"));
    } finally {
      demo.interrupt();
      demo.join(60_000);
    }
  }

  private DemoRun runOn(int port) {
    return DemoRun.on("namespaces", Map.of(), folder, List.of("web", "--port", "" + port), "");
  }

  private static String settings(int port) throws IOException {
    try (InputStream in =
        URI.create("http://127.0.0.1:" + port + "/settings").toURL().openStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
