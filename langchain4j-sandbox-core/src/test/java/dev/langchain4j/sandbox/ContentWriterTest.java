package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.OutputPipe;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Writing a file from code that wants an {@link OutputStream}. */
@Timeout(60)
class ContentWriterTest extends Stage {
  @Test
  void should_write_and_announce_what_the_writer_wrote() {
    byte[] bytes = new byte[1_500_000];
    new Random(1).nextBytes(bytes);
    SandboxFiles files = open().get(id("a")).files();

    files.write(
        "data.bin",
        out -> {
          out.write(bytes[0]);
          out.write(bytes, 1, 99);
          out.write(bytes, 100, bytes.length - 100);
        });
    files.write("empty", OutputStream::close);

    assertThat(files.read("data.bin")).isEqualTo(bytes);
    assertThat(files.read("empty")).isEmpty();
    assertThat(files.announceUploads()).contains("data.bin, 1.5 MB");
  }

  @Test
  void should_run_the_applications_code_on_the_calling_thread() {
    List<Thread> threads = new ArrayList<>();
    SandboxRegistry registry =
        open(
            builder ->
                builder.specPerConversation(
                    id -> {
                      threads.add(Thread.currentThread());
                      return SandboxSpec.defaults();
                    }));

    registry.get(id("a")).files().write("file", out -> threads.add(Thread.currentThread()));

    assertThat(threads).hasSizeGreaterThan(1).containsOnly(Thread.currentThread());
  }

  @Test
  void should_keep_the_old_file_when_the_writer_closes_its_stream_and_fails() {
    SandboxFiles files = open().get(id("a")).files();
    files.write("kept", "old");
    files.announceUploads();
    RuntimeException bug = new IllegalStateException("bug");

    assertThatThrownBy(
            () ->
                files.write(
                    "kept",
                    out -> {
                      try (out) {
                        out.write(new byte[1 << 20]);
                        throw bug;
                      }
                    }))
        .isSameAs(bug);
    failure(
        Reason.IO,
        () ->
            files.write(
                "new",
                out -> {
                  throw new IOException("cable cut");
                }));

    assertThat(files.list()).extracting(FileInfo::path).containsExactly("kept");
    assertThat(files.read("kept")).asString().isEqualTo("old");
    assertThat(files.announceUploads()).isEmpty();
  }

  @Test
  void should_leave_no_file_when_the_thread_is_interrupted() {
    SandboxFiles files = open().get(id("a")).files();

    failure(Reason.CANCELLED, () -> files.write("file", out -> Thread.currentThread().interrupt()));

    assertThat(Thread.interrupted()).isTrue();
    assertThat(files.list()).isEmpty();
  }

  @Test
  void should_report_a_failed_transfer_even_if_the_writer_hides_it() {
    SandboxException full = new SandboxException(Reason.DISK_FULL, "full");

    assertThatThrownBy(
            () ->
                OutputPipe.connect(
                    out -> {
                      PrintStream silent = new PrintStream(out);
                      while (!silent.checkError()) {
                        silent.writeBytes(new byte[100_000]);
                      }
                    },
                    content -> {
                      content.readNBytes(200_000);
                      throw full;
                    }))
        .isSameAs(full);
  }
}
