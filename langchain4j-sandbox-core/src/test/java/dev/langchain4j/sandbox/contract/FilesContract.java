package dev.langchain4j.sandbox.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.CodeResult;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.FileChange;
import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The part of {@link RuntimeContract} that is about the workspace. */
public abstract class FilesContract extends ContractFixture {
  @Test
  @Tag(Tiers.TRANSPORT)
  @Tag(Tiers.KERNEL)
  @Tag(Tiers.IMAGE)
  void should_move_any_bytes_exactly_under_any_name() {
    byte[] bytes = new byte[3_000_017];
    new Random(1).nextBytes(bytes);
    String name = "dir one/it's \"報告\" $x;\n🙂.bin";

    sandbox.files().write(name, bytes);
    sandbox.files().write("empty", new byte[0]);
    sandbox.setVariable("name", name);
    sandbox
        .run("open('copy', 'wb').write(open(name, 'rb').read()); open(name, 'ab').close()")
        .orThrow();

    assertThat(sandbox.files().read("/mnt/data/copy")).isEqualTo(bytes);
    assertThat(sandbox.files().read("/workspace/empty")).isEmpty();
    assertThat(sandbox.files().list())
        .extracting(FileInfo::path)
        .containsExactly("copy", "dir one", name, "empty");
    assertThat(sandbox.files().list("dir one"))
        .extracting(FileInfo::size)
        .containsExactly(3_000_017L);
  }

  @Test
  @Tag(Tiers.TRANSPORT)
  @Tag(Tiers.BULK)
  void should_stream_a_file_larger_than_the_heap() throws IOException {
    long size = 300L << 20;
    byte[] block = new byte[1 << 20];
    new Random(2).nextBytes(block);
    CRC32 sent = new CRC32();
    CRC32 received = new CRC32();
    Enumeration<InputStream> blocks =
        Collections.enumeration(
            Stream.<InputStream>generate(() -> new ByteArrayInputStream(block))
                .limit(size >> 20)
                .toList());

    sandbox.files().write("large", new CheckedInputStream(new SequenceInputStream(blocks), sent));
    sandbox
        .files()
        .read("large", new CheckedOutputStream(OutputStream.nullOutputStream(), received));

    assertThat(received.getValue()).isEqualTo(sent.getValue());
    assertThat(sandbox.files().list().get(0).size()).isEqualTo(size);
    assertThat(failure(Reason.TOO_LARGE, () -> sandbox.files().read("large"))).contains("Download");
  }

  @Test
  @Tag(Tiers.KERNEL)
  void should_upload_and_download_folders(@TempDir Path host) throws IOException {
    Files.createDirectories(host.resolve("in/sub/empty"));
    Files.writeString(host.resolve("in/sub/a.txt"), "a");

    assertThat(sandbox.files().upload(host.resolve("in"))).isEqualTo("in");
    sandbox
        .run(Cell.shell("printf b >> in/sub/a.txt; printf c > in/c.txt; ln -s /etc/passwd in/link"))
        .orThrow();
    Path copy = sandbox.files().download("in", host.resolve("out"));

    assertThat(copy.resolve("sub/a.txt")).hasContent("ab");
    assertThat(copy.resolve("c.txt")).hasContent("c");
    assertThat(copy.resolve("sub/empty")).isEmptyDirectory();
    assertThat(Files.exists(copy.resolve("link"), LinkOption.NOFOLLOW_LINKS)).isFalse();
    assertThat(sandbox.files().download("in/sub/a.txt", host))
        .isEqualTo(host.resolve("a.txt"))
        .hasContent("ab");

    sandbox.files().delete("in");
    assertThat(sandbox.files().list()).isEmpty();
  }

  @Test
  @Tag(Tiers.KERNEL)
  @Tag(Tiers.ACCESS)
  void should_refuse_paths_and_links_that_lead_out(@TempDir Path host) {
    sandbox
        .run(
            Cell.shell(
                "ln -s /etc up; ln -s /etc/passwd secret; printf ok > real; ln -s real inner; mkfifo pipe"))
        .orThrow();

    for (String path :
        List.of(
            "../x",
            "a/../../x",
            "/etc/passwd",
            "/workspace/../etc/passwd",
            "up/passwd",
            "secret")) {
      failure(Reason.INVALID_PATH, () -> sandbox.files().read(path));
      failure(Reason.INVALID_PATH, () -> sandbox.files().write(path, "x"));
      failure(Reason.INVALID_PATH, () -> sandbox.files().download(path, host));
    }
    failure(Reason.INVALID_PATH, () -> sandbox.files().list("up"));
    failure(Reason.INVALID_PATH, () -> sandbox.files().delete("up/passwd"));
    failure(Reason.INVALID_PATH, () -> sandbox.files().read("pipe"));
    assertThat(sandbox.files().read("inner")).asString(UTF_8).isEqualTo("ok");
    sandbox.files().write("folder/a.txt", "a");
    for (String path : List.of("secret", "up/passwd", "pipe", "folder")) {
      failure(Reason.INVALID_PATH, () -> sandbox.artifacts().keep(path));
    }
    assertThat(sandbox.artifacts().keep("inner").open()).hasContent("ok");
    assertThat(host).isEmptyDirectory();
  }

  @Test
  void should_not_follow_the_hosts_links(@TempDir Path host, @TempDir Path outside)
      throws IOException {
    Files.writeString(outside.resolve("f"), "mine");
    Files.createSymbolicLink(host.resolve("dir"), outside);
    Files.createSymbolicLink(host.resolve("f"), outside.resolve("f"));
    sandbox.files().write("dir/f", "theirs");
    sandbox.files().write("f", "theirs");

    failure(Reason.INVALID_PATH, () -> sandbox.files().download("dir", host));
    sandbox.files().download("f", host);
    failure(Reason.INVALID_PATH, () -> sandbox.files().upload(host));

    assertThat(outside.resolve("f")).hasContent("mine");
    assertThat(host.resolve("f")).hasContent("theirs");
  }

  @Test
  void should_name_an_unknown_file(@TempDir Path host) {
    sandbox.run("1");

    assertThat(failure(Reason.NOT_FOUND, () -> sandbox.files().read("nope.csv")))
        .contains("nope.csv");
    assertThat(failure(Reason.NOT_FOUND, () -> sandbox.files().delete("nope.csv")))
        .contains("nope.csv");
    assertThat(failure(Reason.NOT_FOUND, () -> sandbox.files().upload(host.resolve("nope.csv"))))
        .contains("nope.csv");
  }

  @Test
  @Tag(Tiers.TRANSPORT)
  void should_keep_the_old_file_when_a_write_fails() {
    sandbox.files().write("kept", "old");
    InputStream broken =
        new InputStream() {
          @Override
          public int read() throws IOException {
            throw new IOException("cable cut");
          }

          @Override
          public int read(byte[] bytes, int offset, int length) throws IOException {
            return read();
          }
        };

    failure(
        Reason.IO,
        () ->
            sandbox
                .files()
                .write(
                    "kept",
                    new SequenceInputStream(new ByteArrayInputStream(new byte[6 << 20]), broken)));

    assertThat(sandbox.files().read("kept")).asString(UTF_8).isEqualTo("old");
    assertThat(sandbox.run("import os; os.listdir()").value()).contains("['kept']");
  }

  @Test
  @Tag(Tiers.TRANSPORT)
  void should_put_a_writers_file_in_place_only_when_the_writer_returns() {
    sandbox.files().write("kept", out -> out.write("old".getBytes(UTF_8)));

    failure(
        Reason.IO,
        () ->
            sandbox
                .files()
                .write(
                    "kept",
                    out -> {
                      out.write(new byte[2 << 20]);
                      out.close();
                      throw new IOException("cable cut");
                    }));

    assertThat(sandbox.files().read("kept")).asString(UTF_8).isEqualTo("old");
    assertThat(sandbox.run("import os; os.listdir()").value()).contains("['kept']");
  }

  @Test
  void should_bound_a_download(@TempDir Path host) {
    use(SandboxSpec.builder().downloadBytes(1 << 20));
    sandbox.run("open('sparse', 'wb').truncate(8 << 20)").orThrow();

    failure(Reason.TOO_LARGE, () -> sandbox.files().download(".", host));

    assertThat(host).isEmptyDirectory();
  }

  @Test
  @Tag(Tiers.KERNEL)
  void should_list_the_files_that_a_cell_changed() {
    sandbox.files().write("changed", "1");
    sandbox.files().write("deleted", "1");
    sandbox.files().write("untouched", "1");

    CodeResult result = shell("printf 2 > changed; rm deleted; mkdir d; printf abc > d/new");

    List<FileChange> changes = result.execution().orElseThrow().changedFiles();
    assertThat(changes)
        .extracting(change -> change.kind() + " " + change.path())
        .containsExactly("CHANGED changed", "CREATED d/new", "DELETED deleted");
    assertThat(changes.get(1).read()).asString(UTF_8).isEqualTo("abc");
    assertThat(result.text()).contains("[new file: d/new, 3 B]");
    assertThat(sandbox.run("1").changedFiles()).isEmpty();
  }

  @Test
  @Tag(Tiers.IMAGE)
  void should_announce_an_upload_once() {
    sandbox
        .files()
        .write(
            "Umsätze 2026.csv",
            "Monatsbericht\r\nOrt;Betrag\r\nKöln;1,5\r\n"
                .getBytes(Charset.forName("windows-1252")));

    assertThat(python("1").text())
        .contains("Umsätze 2026.csv, 37 B", "cp1252", "Monatsbericht\nOrt;Betrag\nKöln;1,5");
    assertThat(python("2").text()).isEqualTo("2");

    sandbox.files().write("b.txt", "hello");
    assertThat(sandbox.files().announceUploads()).contains("b.txt, 5 B", "hello");
    assertThat(python("3").text()).isEqualTo("3");
  }

  @Test
  @Tag(Tiers.IMAGE)
  void should_announce_documents_with_whatever_libraries_there_are() throws IOException {
    ByteArrayOutputStream zip = new ByteArrayOutputStream();
    try (ZipOutputStream entries = new ZipOutputStream(zip)) {
      entries.putNextEntry(new ZipEntry("a.csv"));
      entries.write(new byte[3]);
    }
    ByteArrayOutputStream png = new ByteArrayOutputStream();
    ImageIO.write(new BufferedImage(3, 2, BufferedImage.TYPE_INT_RGB), "png", png);
    boolean pillow = sandbox.run("import PIL").succeeded();

    sandbox.files().write("data.zip", zip.toByteArray());
    sandbox.files().write("dot.png", png.toByteArray());

    assertThat(sandbox.files().announceUploads())
        .contains("zip archive, 3 B unpacked, 1 file:]\na.csv, 3 B")
        .endsWith(pillow ? "PNG image, 3 x 2 pixels]" : "PNG image]");
  }

  @Test
  @Tag(Tiers.TRANSPORT)
  void should_move_files_while_a_cell_runs() {
    CompletableFuture<Execution> waiting =
        begin(
            sandbox,
            Cell.python(
                "import os, time\nprint('waiting')\nwhile not os.path.exists('go'): time.sleep(0.01)"));

    sandbox.files().write("go", "");

    assertThat(waiting.join().succeeded()).isTrue();
  }
}
