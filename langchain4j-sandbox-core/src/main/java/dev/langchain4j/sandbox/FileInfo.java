package dev.langchain4j.sandbox;

import dev.langchain4j.sandbox.internal.Checks;

/** A file or a folder in a workspace. Immutable. */
public final class FileInfo {
  private final String path;
  private final long size;
  private final boolean folder;

  private FileInfo(String path, long size, boolean folder) {
    this.path = Checks.notNull(path, "path");
    this.size = size;
    this.folder = folder;
  }

  /** For runtimes. */
  public static FileInfo file(String path, long size) {
    return new FileInfo(path, size, false);
  }

  /** For runtimes. */
  public static FileInfo folder(String path) {
    return new FileInfo(path, 0, true);
  }

  /** Relative to the workspace, with {@code /} between its parts. */
  public String path() {
    return path;
  }

  /** In bytes; zero for a folder. */
  public long size() {
    return size;
  }

  public boolean isFolder() {
    return folder;
  }

  @Override
  public String toString() {
    return folder ? path + "/" : path + " (" + size + " bytes)";
  }
}
