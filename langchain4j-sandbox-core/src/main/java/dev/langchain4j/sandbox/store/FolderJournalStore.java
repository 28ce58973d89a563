package dev.langchain4j.sandbox.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.langchain4j.sandbox.internal.Folders;
import dev.langchain4j.sandbox.internal.LruMap;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One file of JSON lines for each journal. It uses java.io, which an interrupt does not close. */
final class FolderJournalStore implements JournalStore {
  private final Path folder;
  private final Object[] locks = Stream.generate(Object::new).limit(64).toArray();

  /**
   * Each file's length after the last append here. One that still has it ends with a whole line.
   */
  private final Map<String, Long> lengths = LruMap.of(1000);

  FolderJournalStore(Path folder) {
    this.folder = folder;
  }

  private Path fileOf(String journal) {
    return Folders.entry(folder, journal + ".jsonl");
  }

  @Override
  public void append(String journal, byte[] record) throws IOException {
    File file = fileOf(journal).toFile();
    synchronized (locks[Math.floorMod(journal.hashCode(), locks.length)]) {
      ByteArrayOutputStream line = new ByteArrayOutputStream(record.length + 2);
      long length = file.length();
      if (length != 0 && length != lengths.getOrDefault(journal, 0L) && endsMidLine(file)) {
        line.write('\n');
      }
      line.write(record);
      line.write('\n');
      try (OutputStream out = new FileOutputStream(file, true)) {
        line.writeTo(out);
      }
      lengths.put(journal, length + line.size());
    }
  }

  /** True after a crash during a write. */
  private static boolean endsMidLine(File file) throws IOException {
    try (RandomAccessFile in = new RandomAccessFile(file, "r")) {
      in.seek(in.length() - 1);
      return in.read() != '\n';
    }
  }

  @Override
  public void read(String journal, Consumer<byte[]> reader) throws IOException {
    if (!Files.exists(fileOf(journal))) {
      return;
    }
    // Latin-1 passes every byte through, so a character torn in half fails only its own line.
    try (BufferedReader in = Files.newBufferedReader(fileOf(journal), ISO_8859_1)) {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        reader.accept(line.getBytes(ISO_8859_1));
      }
    }
  }

  @Override
  public void deleteUnwrittenSince(Instant time) throws IOException {
    deleteUnwrittenSince(time, "");
  }

  @Override
  public void deleteUnwrittenSince(Instant time, String prefix) throws IOException {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "*.jsonl")) {
      for (Path file : files) {
        if (file.toFile().getName().startsWith(prefix)
            && file.toFile().lastModified() < time.toEpochMilli()) {
          Files.deleteIfExists(file);
        }
      }
    }
  }

  @Override
  public void delete(String journal) throws IOException {
    Files.deleteIfExists(fileOf(journal));
  }
}
