package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class UnixSocketTest {
  private static final int MORE_THAN_FITS = 8 << 20;

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private UnixSocket socket;
  private EngineSocket.Streams streams;
  private SocketChannel engine;
  private InputStream received;

  @BeforeEach
  void connect(@TempDir Path folder) throws IOException {
    Path path = folder.resolve("s");
    try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      server.bind(UnixDomainSocketAddress.of(path));
      socket = new UnixSocket(path);
      streams = socket.connect();
      engine = server.accept();
      received = Channels.newInputStream(engine);
    }
  }

  @AfterEach
  void close() throws IOException {
    socket.close();
    engine.close();
    threads.shutdownNow();
  }

  private Callable<Boolean> writing(byte[] bytes) {
    return () -> {
      streams.out().write(bytes, bytes.length);
      return true;
    };
  }

  @Test
  void should_not_hold_up_a_caller_when_the_engine_reads_nothing() throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(MORE_THAN_FITS);

    socket.tryWrite(bytes);
    socket.tryWrite(bytes);

    assertThat(bytes.position()).isBetween(1, MORE_THAN_FITS - 1);
  }

  @Test
  void should_stay_open_when_an_interrupted_caller_writes() throws IOException {
    Thread.currentThread().interrupt();
    socket.tryWrite(US_ASCII.encode("a"));
    assertThat(Thread.interrupted()).isTrue();
    socket.tryWrite(US_ASCII.encode("b"));

    assertThat(received.readNBytes(2)).asString(US_ASCII).isEqualTo("ab");
  }

  @Test
  void should_finish_a_write_that_had_to_wait() throws Exception {
    byte[] bytes = new byte[MORE_THAN_FITS];
    new Random(1).nextBytes(bytes);

    Future<Boolean> write = threads.submit(writing(bytes));

    assertThat(received.readNBytes(bytes.length)).isEqualTo(bytes);
    assertThat(write.get()).isTrue();
  }

  @Test
  void should_abort_a_read_and_a_stalled_write_when_closed() throws IOException {
    Future<Integer> read = threads.submit(() -> streams.in().read());
    Future<Boolean> write = threads.submit(writing(new byte[MORE_THAN_FITS]));
    assertThat(received.read()).isZero();

    socket.close();

    assertThatThrownBy(read::get).hasCauseInstanceOf(ClosedChannelException.class);
    assertThatThrownBy(write::get).hasCauseInstanceOf(ClosedChannelException.class);
    assertThat(received.readAllBytes()).hasSizeLessThan(MORE_THAN_FITS - 1);
  }

  @Test
  void should_close_when_its_reader_is_interrupted() throws IOException {
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> streams.in().read()).isInstanceOf(ClosedChannelException.class);
    assertThat(Thread.interrupted()).isTrue();

    assertThat(received.read()).isEqualTo(-1);
  }

  @Test
  void should_read_to_the_end_of_what_the_engine_sent() throws IOException {
    engine.write(US_ASCII.encode("last"));
    engine.close();

    assertThat(streams.in().readAllBytes()).asString(US_ASCII).isEqualTo("last");
  }
}
