package dev.langchain4j.sandbox.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.dockerjava.transport.DockerHttpClient;
import com.github.dockerjava.transport.DockerHttpClient.Request;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class InterruptingTransportTest {
  private final List<String> events = new CopyOnWriteArrayList<>();
  private final CountDownLatch connecting = new CountDownLatch(1);

  @Test
  void should_close_the_transport_only_after_its_request_has_ended() throws Exception {
    InterruptingTransport transport = new InterruptingTransport(new Stalled());
    Request request = Request.builder().method(Request.Method.GET).path("/events").build();
    CompletableFuture<?> call = CompletableFuture.supplyAsync(() -> transport.execute(request));
    connecting.await();

    transport.close();

    assertThatThrownBy(call::join).hasMessageContaining("aborted");
    assertThat(events).containsExactly("interrupted", "closed");
    assertThatThrownBy(() -> transport.execute(request)).hasMessageContaining("was closed");
  }

  private final class Stalled implements DockerHttpClient {
    @Override
    public Response execute(Request request) {
      connecting.countDown();
      try {
        new CountDownLatch(1).await();
      } catch (InterruptedException e) {
        events.add("interrupted");
      }
      throw new IllegalStateException("aborted");
    }

    @Override
    public void close() {
      events.add("closed");
    }
  }
}
