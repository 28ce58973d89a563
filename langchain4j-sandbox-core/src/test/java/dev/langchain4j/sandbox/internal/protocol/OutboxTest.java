package dev.langchain4j.sandbox.internal.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.internal.kernel.TaskRecord;
import dev.langchain4j.sandbox.internal.kernel.TaskRun;
import dev.langchain4j.sandbox.spi.StreamHost;
import dev.langchain4j.sandbox.spi.Task;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A sender and the copying thread both write to one stream. */
@Timeout(60)
class OutboxTest {
  private final Host host = new Host();
  private final SupervisedEnvironment environment =
      new SupervisedEnvironment("one", host, Transfers.STREAMED);
  private final Outbox outbox = environment.outbox;

  private static final class Host implements StreamHost {
    final ByteArrayOutputStream written = new ByteArrayOutputStream();
    IntSupplier room = () -> Integer.MAX_VALUE;
    int directBytes;
    Thread copier;

    @Override
    public void start(InputStream stdin, Output output) {
      copier =
          new Thread(
              () -> {
                try {
                  stdin.transferTo(written);
                } catch (IOException e) {
                  throw new UncheckedIOException(e);
                }
              });
      copier.start();
    }

    @Override
    public void tryWrite(ByteBuffer bytes) {
      byte[] taken = new byte[Math.min(room.getAsInt(), bytes.remaining())];
      bytes.get(taken);
      written.writeBytes(taken);
      directBytes += taken.length;
    }

    @Override
    public void destroy() {}
  }

  private static Frame frame(String type, int id, int bodyBytes) {
    return new Frame(Frame.header(type, String.valueOf(id)), new byte[bodyBytes]);
  }

  private void awaitIdleCopier() {
    await()
        .pollInterval(Duration.ofMillis(1))
        .until(() -> host.copier.getState() == Thread.State.TIMED_WAITING);
  }

  private void assertWritten(byte[] expected) {
    await().until(() -> host.written.size() >= expected.length);
    assertThat(host.written.toByteArray()).isEqualTo(expected);
  }

  @AfterEach
  void close() throws InterruptedException {
    outbox.close();
    host.copier.join();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 5, 1000})
  void should_write_what_fits_at_once_and_leave_the_rest_to_the_copier(int room) {
    Frame cell = frame("cell", 1, 100);
    host.room = () -> room;
    host.start(outbox, null);
    awaitIdleCopier();

    outbox.send(cell, host);

    assertThat(host.directBytes).isEqualTo(Math.min(room, cell.encode().length));
    assertWritten(cell.encode());
  }

  @Test
  void should_send_a_task_from_the_thread_that_submits_it() {
    TaskRecord task = TaskRecord.python(Task.Kind.CELL, "", "6 * 7", Duration.ofSeconds(1));
    host.start(outbox, null);
    awaitIdleCopier();

    environment.submit(task, new TaskRun(task));

    assertThat(host.directBytes).isEqualTo(TaskFrames.request(task).encode().length);
  }

  @Test
  void should_leave_a_large_frame_to_the_copier() {
    Frame cell = frame("cell", 1, 1 << 20);
    host.start(outbox, null);
    awaitIdleCopier();

    outbox.send(cell, host);

    assertWritten(cell.encode());
    assertThat(host.directBytes).isZero();
  }

  @Test
  void should_not_overtake_the_programs_that_start_a_sandbox() {
    Frame cell = frame("cell", 1, 100);
    outbox.prepend(new byte[] {7});

    outbox.send(cell, host);
    host.start(outbox, null);

    assertWritten(
        ByteBuffer.allocate(1 + cell.encode().length).put((byte) 7).put(cell.encode()).array());
  }

  @Test
  void should_keep_frames_whole_and_in_order_beside_file_data() throws Exception {
    int count = 2000;
    Random random = new Random(1);
    host.room = () -> random.nextInt(200);
    host.start(outbox, null);
    Thread upload =
        new Thread(
            () -> IntStream.range(0, count).forEach(i -> outbox.sendBulk(frame("data", i, 9))));
    int bytes = 0;

    upload.start();
    for (int i = 0; i < count; i++) {
      if (i % 100 == 0) {
        awaitIdleCopier();
      }
      Frame cell = frame("cell", i, random.nextInt(100));
      bytes += cell.encode().length + frame("data", i, 9).encode().length;
      if (random.nextInt(4) == 0) {
        outbox.send(cell);
      } else {
        outbox.send(cell, host);
      }
    }
    upload.join();

    int all = bytes;
    await().until(() -> host.written.size() == all);
    List<Frame> frames = new ArrayList<>();
    new FrameDecoder(100).feed(ByteBuffer.wrap(host.written.toByteArray()), frames::add);
    List<String> ids = IntStream.range(0, count).mapToObj(String::valueOf).toList();
    for (String type : List.of("cell", "data")) {
      assertThat(frames.stream().filter(each -> each.type().equals(type)).map(Frame::id).toList())
          .isEqualTo(ids);
    }
    assertThat(host.directBytes).isPositive();
  }
}
