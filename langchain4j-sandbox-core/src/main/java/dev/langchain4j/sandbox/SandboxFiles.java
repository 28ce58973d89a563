package dev.langchain4j.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.OutputPipe;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.tables.ParquetTable;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.util.List;

/**
 * A sandbox's workspace. Thread-safe. Transfers are streamed and byte-exact, and run beside a cell.
 *
 * <p>A path is relative to the workspace, or starts with {@code /workspace/} or {@code /mnt/data/}.
 * One that leads out of it, by {@code ..} or by a link, is refused. Writing starts the sandbox.
 * Reading does so only if its set-up could put files there, or the runtime shares sandboxes between
 * instances. Every method throws {@link SandboxException} on failure.
 */
public interface SandboxFiles {
  /** Code that writes a file's content, such as {@code workbook::write}. */
  @FunctionalInterface
  interface ContentWriter {
    /** Writes all of the content before it returns. It may close the stream, but need not. */
    void writeTo(OutputStream out) throws IOException;
  }

  /** Copies a local file or folder in, under its own name. Returns that name. */
  String upload(Path source);

  /**
   * Copies a local file or folder to this path. Links inside a folder that lead out of it are
   * refused, before anything is copied.
   */
  void upload(Path source, String path);

  /**
   * Creates or replaces a file, and the folders above it. If it fails, the old file stays whole.
   * The stream is read to its end, and stays open.
   */
  void write(String path, InputStream content);

  default void write(String path, byte[] content) {
    write(path, new ByteArrayInputStream(Checks.notNull(content, "content")));
  }

  /** Writes text as UTF-8. */
  default void write(String path, String text) {
    write(path, Checks.notNull(text, "text").getBytes(UTF_8));
  }

  /**
   * Creates or replaces a file with what the writer writes. The writer runs on this thread, and the
   * file appears when it returns. If it throws, there is no new file, and an old one stays whole.
   * Its unchecked exception is passed on as it is, and an {@code IOException} as the cause of
   * {@code IO}.
   */
  default void write(String path, ContentWriter writer) {
    Checks.notNull(writer, "writer");
    try {
      OutputPipe.connect(writer, content -> write(path, content));
    } catch (IOException e) {
      throw Failures.io("write the content for " + Text.quote(path), e);
    }
  }

  /**
   * Streams the remaining rows into a Parquet file, with their types. The model is told the columns
   * and the number of rows. The rows are read on this thread, and the result set stays open. If it
   * fails, there is no new file, and an old one stays whole.
   *
   * <p>Many drivers load a whole result unless they are told not to. PostgreSQL's needs auto-commit
   * off and a fetch size.
   *
   * @return the number of rows
   * @throws SandboxException {@code UNSUPPORTED}, naming the column, for a type or a value that
   *     would not arrive exactly, or {@code IO} if the query fails
   */
  default long writeTable(String path, ResultSet rows) {
    ParquetTable table = new ParquetTable(rows);
    write(path, table.content());
    return table.rows();
  }

  /** A file's bytes, up to 128 MiB or a quarter of the heap. Stream or download a larger one. */
  byte[] read(String path);

  /**
   * Streams a file to the target, which stays open. More than {@link SandboxSpec#downloadBytes()}
   * is an error. After a failure the target may hold a part.
   */
  void read(String path, OutputStream target);

  /**
   * Copies a file or a folder into a local folder, and never outside it. {@code "."} copies the
   * whole workspace. Links inside a folder are left out, and local files of the same names are
   * replaced. More than {@link SandboxSpec#downloadBytes()} in all is an error.
   *
   * @return the copy
   */
  Path download(String path, Path folder);

  /** All files and folders, at any depth, sorted by path. Links are left out. */
  default List<FileInfo> list() {
    return list(".");
  }

  /** All that is below a folder, or the one file of that name. More than 100,000 is an error. */
  List<FileInfo> list(String path);

  /** Deletes a file, a link, or a folder with all that it holds. */
  void delete(String path);

  /**
   * Describes the files added since the last announcement, for your own prompt: path, size, and
   * what each holds, such as its first lines, sheets or pages. Empty if there are none. Unless you
   * take it here, the model reads it once: in the next request with {@link
   * CodeInterpreter#attachTo}, and otherwise in its next tool result.
   */
  String announceUploads();
}
