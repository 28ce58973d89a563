package dev.langchain4j.sandbox.docker;

import com.github.dockerjava.transport.DockerHttpClient;
import java.io.IOException;

/**
 * Turns an attach's detach keys off, which docker-java cannot. Podman looks for them even with no
 * terminal, so the bytes 0x10 0x11 in an upload would end the sandbox's input.
 */
record NoDetachKeys(DockerHttpClient transport) implements DockerHttpClient {
  @Override
  public Response execute(Request request) {
    return transport.execute(
        Request.builder().from(request).path(request.path() + "&detachKeys=").build());
  }

  @Override
  public void close() throws IOException {
    transport.close();
  }
}
