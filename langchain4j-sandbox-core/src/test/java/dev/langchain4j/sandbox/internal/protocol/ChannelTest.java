package dev.langchain4j.sandbox.internal.protocol;

import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.sandbox.spi.StreamHost;
import dev.langchain4j.sandbox.spi.SupervisorHost;
import dev.langchain4j.sandbox.spi.supervisor.Supervisor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ChannelTest {
  @Property(seed = "5")
  void should_decode_frames_however_they_are_split(
      @ForAll @Size(max = 5) List<byte[]> bodies,
      @ForAll String id,
      @ForAll @IntRange(min = 1, max = 40) int step)
      throws ProtocolException {
    ByteArrayOutputStream stream = new ByteArrayOutputStream();
    bodies.forEach(body -> stream.writeBytes(new Frame(Frame.header("data", id), body).encode()));
    byte[] bytes = stream.toByteArray();
    FrameDecoder decoder = new FrameDecoder(1 << 20);
    List<Frame> frames = new ArrayList<>();

    for (int at = 0; at < bytes.length; at += step) {
      decoder.feed(ByteBuffer.wrap(bytes, at, Math.min(step, bytes.length - at)), frames::add);
    }

    assertThat(frames).extracting(frame -> frame.body).containsExactlyElementsOf(bodies);
    assertThat(frames).allMatch(frame -> frame.id().equals(id));
  }

  @Property(seed = "6", tries = 2000)
  void should_meet_a_damaged_frame_only_with_a_protocol_error(
      @ForAll @IntRange(max = 39) int at, @ForAll byte value) {
    byte[] bytes = new Frame(Frame.header("data", "1"), new byte[16]).encode();
    bytes[at] = value;
    List<Frame> frames = new ArrayList<>();
    try {
      new FrameDecoder(1000).feed(ByteBuffer.wrap(bytes), frames::add);
    } catch (ProtocolException e) {
      assertThat(e).hasMessageStartingWith("a frame's");
    }
    assertThat(frames).hasSizeLessThanOrEqualTo(1).allMatch(frame -> frame.body.length <= 16);
  }

  static Stream<Arguments> lies() {
    return Stream.of(
        Arguments.of("", "over the bound"),
        Arguments.of("not json", "not JSON"),
        Arguments.of("[]", "no type"),
        Arguments.of("{'type':'dance'}", "unknown type"),
        Arguments.of("{'type':'stdout','id':'another'}", "not running"),
        Arguments.of("{'type':'display','id':'ID','parts':[['image/png',9]]}", "do not fit"),
        Arguments.of("{'type':'result','id':'ID','status':'fine'}", "unknown Status"),
        Arguments.of(
            "{'type':'result','id':'ID','status':'ok','changes':[['created','../x',1]]}",
            "outside the workspace"));
  }

  @ParameterizedTest
  @MethodSource("lies")
  void should_end_a_sandbox_whose_guest_breaks_the_protocol(String header, String cause) {
    AtomicInteger destroyed = new AtomicInteger();
    CompletableFuture<Guest> guest = new CompletableFuture<>();
    StreamHost host =
        host(
            started -> {
              send(
                  started,
                  "{'type':'hello','version':" + SupervisedEnvironment.PROTOCOL_VERSION + "}");
              guest.complete(started);
            },
            destroyed::incrementAndGet);
    SandboxRuntime runtime =
        new SandboxRuntime() {
          @Override
          public Capabilities prepare(SandboxSpec spec) {
            return Capabilities.builder("Liar").build();
          }

          @Override
          public Environment acquire(EnvironmentRequest request) {
            return Supervisor.builder(request, "liar").connect(host).environment();
          }
        };
    try (SandboxRegistry registry = SandboxRegistry.on(runtime)) {
      CompletableFuture<Execution> running =
          ContractFixture.inBackground(() -> registry.get(ChatMemoryId.of("a")).run("1"));
      await().until(guest::isDone);

      send(guest.join(), header.replace("ID", awaitCell(guest.join())));

      assertThat(running.join().status()).isEqualTo(Execution.Status.LOST);
      assertThat(running.join().text()).contains("broke the protocol", cause);
    }
    assertThat(destroyed).hasValue(1);
  }

  /** The other end of a channel, played by the test. */
  private record Guest(InputStream stdin, SupervisorHost.Output output) {}

  private static StreamHost host(Consumer<Guest> onStart, Runnable onDestroy) {
    return new StreamHost() {
      @Override
      public void start(InputStream stdin, Output output) {
        onStart.accept(new Guest(stdin, output));
      }

      @Override
      public void destroy() {
        onDestroy.run();
      }
    };
  }

  private static void send(Guest guest, String header) {
    byte[] json = header.replace('\'', '"').getBytes(UTF_8);
    byte[] frame =
        ByteBuffer.allocate(8 + json.length)
            .putInt(json.length)
            .putInt(json.length == 0 ? -1 : 0)
            .put(json)
            .array();
    guest.output.stdout(ByteBuffer.wrap(frame));
  }

  private static String awaitCell(Guest guest) {
    List<Frame> frames = new ArrayList<>();
    try {
      guest.stdin.skipNBytes(GuestPrograms.BUNDLE.length);
      FrameDecoder decoder = new FrameDecoder(1000);
      while (frames.size() < 2) {
        decoder.feed(ByteBuffer.wrap(guest.stdin.readNBytes(1)), frames::add);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return frames.get(1).id();
  }

  @Test
  void should_explain_a_failed_start_with_the_processs_output() {
    Supervisor.Builder supervisor =
        Supervisor.builder(EnvironmentRequest.probe(SandboxSpec.defaults()), "x");
    StreamHost host =
        host(
            guest -> {
              guest.output.stderr(UTF_8.encode("no such thing\n".repeat(10_000)));
              guest.output.closed();
            },
            () -> {});

    assertThat(failure(Reason.START_FAILED, () -> supervisor.connect(host)))
        .contains("its process ended", "no such thing")
        .hasSizeLessThan(4300);
  }

  @Test
  void should_send_every_guest_program() throws IOException {
    Path root = Path.of("src/main/python/sandbox_guest");
    try (Stream<Path> files = Files.walk(root)) {
      assertThat(GuestPrograms.names())
          .containsExactlyInAnyOrderElementsOf(
              files
                  .map(file -> root.relativize(file).toString().replace('\\', '/'))
                  .filter(name -> name.matches(".*\\.(py|js|sh)"))
                  .filter(name -> !name.matches("(bootstrap|shared/(listen|machine|relay))\\.py"))
                  .toList());
    }
  }
}
