package dev.langchain4j.sandbox;

/**
 * A file that a cell created, changed or deleted. Immutable, apart from what {@link #read()} finds.
 */
public interface FileChange {
  /** What happened to the file. */
  enum Kind {
    CREATED,
    CHANGED,
    DELETED
  }

  Kind kind();

  /** Relative to the workspace, with {@code /} between its parts. The code chose it. */
  String path();

  /** In bytes; zero if it was deleted. */
  long size();

  /**
   * The file's bytes as they are now, read from the sandbox. A run's sandbox ends with its call, so
   * there the bytes travel with the execution, up to {@link SandboxSpec#outputBytes()} in all.
   *
   * @throws SandboxException if the file or its sandbox is gone, or it is too large
   */
  byte[] read();
}
