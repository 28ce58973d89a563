package dev.langchain4j.sandbox.store;

import java.io.IOException;
import java.time.Instant;
import java.util.function.Consumer;

/** A row for each record of a journal. */
record DatabaseJournalStore(Database database) implements JournalStore {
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
    database.execute(
        "SELECT content FROM sandbox_journal WHERE digest = ? ORDER BY id",
        row -> reader.accept(row.getBytes(1)),
        journal);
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
