package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Stands before the engine under test, so that a test can count, stall, drop or edit its own calls.
 */
final class EngineProxy implements AutoCloseable {
  private record Link(ReadableByteChannel in, WritableByteChannel out, Closeable socket) {
    static Link of(ByteChannel channel) {
      return new Link(channel, channel, channel);
    }
  }

  private static final String HOST_CONFIG = "\"HostConfig\":";

  private final Path engine = TestEngine.socket();
  private final Set<Closeable> sockets = ConcurrentHashMap.newKeySet();
  private final AtomicInteger connections = new AtomicInteger();
  private final AtomicInteger requests = new AtomicInteger();
  private final Closeable server;
  private final UserSettings userSettings;
  private volatile CompletableFuture<Boolean> flowing = CompletableFuture.completedFuture(true);
  private volatile UnaryOperator<String> creationEdit = UnaryOperator.identity();

  private EngineProxy(Closeable server, Callable<Link> accept, UserSettings userSettings) {
    this.server = server;
    this.userSettings = userSettings;
    Threads.start("proxy", () -> serve(accept));
  }

  static EngineProxy onSocket(Path folder) throws IOException {
    TestEngine.socket();
    Path path = folder.resolve("p.sock");
    ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    server.bind(UnixDomainSocketAddress.of(path));
    return new EngineProxy(
        server,
        () -> Link.of(server.accept()),
        TestEngine.userSettings(folder, Map.of("DOCKER_HOST", "unix://" + path)));
  }

  /** On loopback, and only for a client with the certificate that it writes into the folder. */
  static EngineProxy overTls(Path folder) throws Exception {
    TestEngine.socket();
    ServerSocket server = TestCertificates.listen(folder);
    return new EngineProxy(
        server,
        () -> {
          Socket socket = server.accept();
          socket.setTcpNoDelay(true);
          return new Link(
              Channels.newChannel(socket.getInputStream()),
              Channels.newChannel(socket.getOutputStream()),
              socket);
        },
        TestEngine.userSettings(folder, TestCertificates.variables(server, folder)));
  }

  /** A machine whose settings lead here. */
  UserSettings userSettings() {
    return userSettings;
  }

  DockerRuntime.Builder runtime() {
    return DockerRuntime.builder().userSettings(userSettings);
  }

  int connections() {
    return connections.get();
  }

  int requests() {
    return requests.get();
  }

  int openSockets() {
    return sockets.size();
  }

  /** Connections are still accepted, but no byte passes. */
  void stall() {
    flowing = new CompletableFuture<>();
  }

  void resume() {
    flowing.complete(true);
  }

  /** Changes the JSON of each request to create a container. It must not grow. */
  void editCreations(UnaryOperator<String> edit) {
    creationEdit = edit;
  }

  /** What a client sees when the engine restarts. */
  void dropConnections() {
    List.copyOf(sockets).forEach(this::drop);
  }

  private void serve(Callable<Link> accept) {
    try {
      while (true) {
        Link client = accept.call();
        connections.incrementAndGet();
        Link upstream = Link.of(SocketChannel.open(UnixDomainSocketAddress.of(engine)));
        sockets.addAll(List.of(client.socket, upstream.socket));
        Threads.start("proxy", () -> copy(client, upstream, this::editCreation));
        Threads.start("proxy", () -> copy(upstream, client, answer -> {}));
      }
    } catch (Exception closed) {
      dropConnections();
    }
  }

  /** Pads the JSON to its old length, so that the request's headers stay true. */
  private void editCreation(ByteBuffer request) {
    String text = ISO_8859_1.decode(request.duplicate().flip()).toString();
    if (text.contains(HOST_CONFIG)) {
      String edited = creationEdit.apply(text);
      String padding = " ".repeat(text.length() - edited.length());
      request.put(0, edited.replace(HOST_CONFIG, HOST_CONFIG + padding).getBytes(ISO_8859_1));
    }
  }

  private void copy(Link from, Link to, Consumer<ByteBuffer> edit) {
    ByteBuffer buffer = ByteBuffer.allocate(1 << 16);
    try {
      while (from.in.read(buffer.clear()) >= 0) {
        String start = new String(buffer.array(), 0, Math.min(8, buffer.position()), ISO_8859_1);
        if (start.matches("(?s)(GET|HEAD|POST|PUT|DELETE) /.*")) {
          requests.incrementAndGet();
        }
        edit.accept(buffer);
        flowing.join();
        for (buffer.flip(); buffer.hasRemaining(); ) {
          to.out.write(buffer);
        }
      }
    } catch (IOException ignored) {
      // One side has gone, so the other is dropped too.
    } finally {
      drop(from.socket);
      drop(to.socket);
    }
  }

  private void drop(Closeable socket) {
    sockets.remove(socket);
    try {
      socket.close();
    } catch (IOException ignored) {
      // It is closed either way.
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
    resume();
    dropConnections();
  }
}
