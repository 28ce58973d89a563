package dev.langchain4j.sandbox.samples.web;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.atomic.AtomicInteger;

/** Stands for the network. It counts connections, also those that send no request. */
final class ConnectionCounter implements AutoCloseable {
  final AtomicInteger connections = new AtomicInteger();
  private final ServerSocket socket =
      new ServerSocket(0, 50, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));

  ConnectionCounter() throws IOException {
    new Thread(this::count).start();
  }

  String address() {
    return "http://127.0.0.1:" + socket.getLocalPort() + "/";
  }

  private void count() {
    try {
      while (true) {
        socket.accept().close();
        connections.incrementAndGet();
      }
    } catch (IOException closed) {
      // The test is over.
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
