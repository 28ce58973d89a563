package dev.langchain4j.sandbox.docker;

import com.github.dockerjava.transport.DockerHttpClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.Set;

/**
 * Aborts a request by interrupting it, and closes the transport only after that. Closing it under a
 * request that is still connecting can leave a Unix socket open for good.
 */
final class InterruptingTransport implements DockerHttpClient {
  private final DockerHttpClient transport;
  private final Set<Thread> requesting = new HashSet<>();
  private boolean closed;

  InterruptingTransport(DockerHttpClient transport) {
    this.transport = transport;
  }

  @Override
  public Response execute(Request request) {
    enter();
    try {
      return transport.execute(request);
    } finally {
      leave();
    }
  }

  private synchronized void enter() {
    if (closed) {
      throw new IllegalStateException("The connection to the engine was closed");
    }
    requesting.add(Thread.currentThread());
  }

  private synchronized void leave() {
    requesting.remove(Thread.currentThread());
    if (closed && requesting.isEmpty()) {
      try {
        transport.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  @Override
  public synchronized void close() throws IOException {
    closed = true;
    requesting.forEach(Thread::interrupt);
    if (requesting.isEmpty()) {
      transport.close();
    }
  }
}
