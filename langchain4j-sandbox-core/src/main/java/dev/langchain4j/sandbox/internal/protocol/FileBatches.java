package dev.langchain4j.sandbox.internal.protocol;

import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Moves many of a workspace's files at once. One file's failure does not stop the others. As in
 * {@link Workspace}, an {@link IOException} is always the caller's own.
 */
public interface FileBatches {
  /** In {@link Workspace#versions()}, the version of a folder that could not be listed whole. */
  String UNREADABLE_FOLDER = "unreadable";

  /** The supervisor's batches where there is one, and else a request for each file. */
  static FileBatches of(Workspace workspace) {
    return workspace instanceof SupervisedWorkspace supervised
        ? supervised.batches()
        : new SingleFileBatches(workspace);
  }

  /** What came of reading a file. */
  enum Result {
    WHOLE,
    /** It was being written, so the bytes may be a mix of two contents. */
    CHANGING,
    GONE,
    UNREADABLE
  }

  /** Takes each file's data and holes in order, and then its end. */
  interface Sink {
    void data(byte[] bytes, int offset, int length) throws IOException;

    /** A run of zeros. Its length is untrusted. */
    void hole(long length) throws IOException;

    void end(String path, Result result) throws IOException;
  }

  /**
   * Something to create.
   *
   * @param content null for a folder
   * @param original an earlier file of the same call, of which this one is a hard link
   */
  record Item(String path, @Nullable Supplier<InputStream> content, @Nullable String original) {}

  /** Whether two files with the same version are hard links of each other. */
  boolean versionsIdentifyFiles();

  void readAll(List<String> paths, Sink sink) throws IOException;

  /** Creates the items in order. One that does not fit, or cannot be made, is left out whole. */
  void writeAll(List<Item> items) throws IOException;
}
