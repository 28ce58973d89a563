package dev.langchain4j.sandbox.internal.protocol;

import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Reads a batch of one file from a supervisor that the test plays. */
class SupervisedBatchesTest implements FileBatches.Sink {
  private final Outbox outbox = new Outbox();
  private final Transfers transfers =
      new Transfers(outbox, new CompletableFuture<>(), Transfers.STREAMED);
  private final List<String> received = new ArrayList<>();

  @Override
  public void data(byte[] bytes, int offset, int length) {
    received.add(new String(bytes, offset, length, UTF_8));
  }

  @Override
  public void hole(long length) {
    received.add("hole of " + length);
  }

  @Override
  public void end(String path, FileBatches.Result result) {
    received.add(path + " " + result);
  }

  private CompletableFuture<List<String>> read() {
    FileBatches batches = FileBatches.of(new SupervisedWorkspace(transfers));
    return inBackground(
        () ->
            Failures.io(
                "read",
                () -> {
                  batches.readAll(List.of("f"), this);
                  return received;
                }));
  }

  private String awaitRequest(String type) {
    return await()
        .pollInterval(Duration.ofMillis(5))
        .until(outbox::nextFrame, frame -> frame != null && frame.type().equals(type))
        .id();
  }

  private void answer(String id, byte[] chunk) throws ProtocolException {
    transfers.deliver(new Frame(Frame.header("data", id), chunk));
    transfers.deliver(new Frame("reply", id));
  }

  @Test
  void should_read_file_by_file_from_a_supervisor_of_the_first_release() throws ProtocolException {
    CompletableFuture<List<String>> result = read();

    transfers.deliver(
        new Frame(Frame.header("reply", awaitRequest("pack")).put("error", "ENOSYS")));
    answer(awaitRequest("read"), "content".getBytes(UTF_8));

    assertThat(result.join()).containsExactly("content", "f WHOLE");
  }

  private static byte[] record(char kind, long number, int spare) {
    return ByteBuffer.allocate(9 + spare).put((byte) kind).putLong(number).array();
  }

  static Stream<Arguments> malformed() {
    return Stream.of(
        Arguments.of(record('D', 2, 1), "does not fit"),
        Arguments.of(record('H', -1, 0), "does not fit"),
        Arguments.of(record('?', 0, 0), "unknown kind"),
        Arguments.of(record('H', 1, 0), "left a file of a batch out"),
        Arguments.of(record('W', 0, 9), "more in it than its files"));
  }

  @ParameterizedTest
  @MethodSource("malformed")
  void should_end_a_sandbox_whose_batch_is_malformed(byte[] chunk, String cause)
      throws ProtocolException {
    CompletableFuture<List<String>> result = read();

    answer(awaitRequest("pack"), chunk);

    assertThat(failure(Reason.LOST, result::join)).contains("broke the protocol", cause);
  }
}
