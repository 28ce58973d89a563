package dev.langchain4j.sandbox.store;

import java.io.IOException;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** A row for each record of a journal. */
record DatabaseJournalStore(Database database) implements JournalStore {
  /**
   * The records that begin within the next 2 MiB. A driver fetches by rows, and a few rows that
   * hold uploads would fill the heap.
   */
  private static final String NEXT_PAGE =
      """
      SELECT id, content
      FROM (SELECT id, content, SUM(octet_length(content)) OVER (ORDER BY id) AS bytes
            FROM (SELECT id, content
                  FROM sandbox_journal WHERE digest = ? AND id > ? ORDER BY id LIMIT 500) candidates) summed
      WHERE bytes - octet_length(content) < 2097152 ORDER BY id
      """;

  @Override
  public void append(String journal, byte[] record) throws IOException {
    database.update(
        "INSERT INTO sandbox_journal (digest, written_millis, content) VALUES (?, ?, ?)",
        journal,
        System.currentTimeMillis(),
        record);
  }

  @Override
  public void read(String journal, Consumer<byte[]> reader) throws IOException {
    AtomicLong last = new AtomicLong(Long.MIN_VALUE);
    long before;
    do {
      before = last.get();
      database.execute(
          NEXT_PAGE,
          row -> {
            last.set(row.getLong(1));
            reader.accept(row.getBytes(2));
          },
          journal,
          before);
    } while (last.get() != before);
  }

  @Override
  public void delete(String journal) throws IOException {
    database.update("DELETE FROM sandbox_journal WHERE digest = ?", journal);
  }

  @Override
  public void deleteUnwrittenSince(Instant time) throws IOException {
    deleteUnwrittenSince(time, "");
  }

  @Override
  public void deleteUnwrittenSince(Instant time, String prefix) throws IOException {
    database.update(
        "DELETE FROM sandbox_journal WHERE digest IN (SELECT digest FROM sandbox_journal WHERE digest LIKE ? GROUP BY digest HAVING MAX(written_millis) < ?)",
        prefix + "%",
        time.toEpochMilli());
  }
}
