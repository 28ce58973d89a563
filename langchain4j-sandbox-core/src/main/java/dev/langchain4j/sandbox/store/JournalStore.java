package dev.langchain4j.sandbox.store;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Folders;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.function.Consumer;

/**
 * Keeps journals. A journal's name is 40 hexadecimal digits, and a record is one line of JSON
 * without its line break. Implementations are thread-safe.
 */
public interface JournalStore {
  /**
   * Keeps the newest records of all journals, up to this many bytes together. The largest journals
   * are trimmed first, and a record of the kind {@code CUT} marks what is gone.
   */
  static JournalStore inMemory(long maxBytes) {
    return new MemoryJournalStore(Checks.between(maxBytes, 0, Long.MAX_VALUE, "maxBytes"));
  }

  /**
   * Keeps each journal as a file in this folder, until its conversation is deleted.
   *
   * @throws SandboxException if the folder cannot be made or written to
   */
  static JournalStore inFolder(Path folder) {
    return new FolderJournalStore(Folders.createPrivate(folder));
  }

  /** Adds a record at the end, and creates the journal if it is absent. */
  void append(String journal, byte[] record) throws IOException;

  /**
   * Passes each record on, oldest first. A torn one may be among them. An absent journal has none.
   */
  void read(String journal, Consumer<byte[]> reader) throws IOException;

  /** A journal that is not there is no error. */
  void delete(String journal) throws IOException;

  /** Deletes the journals that were last written before this time, for a store's retention. */
  default void deleteUnwrittenSince(Instant time) throws IOException {}

  /**
   * As {@link #deleteUnwrittenSince(Instant)}, for the journals whose names begin with these
   * hexadecimal digits. It is how those of runs and of {@code open()} expire in a store that keeps
   * conversations' journals until they are deleted.
   */
  default void deleteUnwrittenSince(Instant time, String prefix) throws IOException {}
}
