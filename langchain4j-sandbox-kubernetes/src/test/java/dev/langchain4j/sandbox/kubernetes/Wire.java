package dev.langchain4j.sandbox.kubernetes;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** A way to the test cluster's API server that a test can cut. */
final class Wire implements AutoCloseable {
  final AtomicInteger cuts = new AtomicInteger();

  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final Set<Socket> open = ConcurrentHashMap.newKeySet();
  private final Set<Socket> muted = ConcurrentHashMap.newKeySet();
  private final AtomicLong carried = new AtomicLong();
  private volatile long cutEvery = Long.MAX_VALUE;
  private volatile long bytesPerSecond = Long.MAX_VALUE;

  private interface Work {
    void run() throws IOException;
  }

  Wire(URI server) throws IOException {
    start(
        () -> {
          while (!listener.isClosed()) {
            Socket near = listener.accept();
            Socket far = new Socket(server.getHost(), server.getPort());
            start(() -> copy(near, far));
            start(() -> copy(far, near));
          }
        });
  }

  String address() {
    return "https://127.0.0.1:" + listener.getLocalPort();
  }

  void cutEvery(long bytes) {
    cutEvery = bytes;
  }

  /** Holds each connection to about this rate. */
  void throttle(long bytesPerSecond) {
    this.bytesPerSecond = bytesPerSecond;
  }

  /** The open connections swallow what they are given, as when a load balancer forgets them. */
  void mute() {
    muted.addAll(open);
  }

  void cut() throws IOException {
    cuts.incrementAndGet();
    for (Socket socket : open) {
      socket.close();
    }
  }

  private void copy(Socket from, Socket to) throws IOException {
    open.add(from);
    try (from;
        to) {
      to.setTcpNoDelay(true);
      byte[] bytes = new byte[16 << 10];
      for (int count; (count = from.getInputStream().read(bytes)) >= 0; ) {
        if (carried.addAndGet(count) > cutEvery) {
          carried.set(0);
          cut();
        } else if (!muted.contains(from)) {
          to.getOutputStream().write(bytes, 0, count);
          LockSupport.parkNanos(count * 1_000_000_000L / bytesPerSecond);
        }
      }
    } finally {
      open.remove(from);
    }
  }

  private static void start(Work work) {
    Thread thread =
        new Thread(
            () -> {
              try {
                work.run();
              } catch (IOException expected) {
                // It was cut or closed.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    cut();
  }
}
