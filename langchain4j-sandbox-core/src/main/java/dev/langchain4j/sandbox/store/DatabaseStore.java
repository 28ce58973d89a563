package dev.langchain4j.sandbox.store;

import java.io.IOException;
import java.time.Instant;
import java.util.function.Consumer;

/** The store in two tables. */
final class DatabaseStore implements SandboxStore {
  private final Database database;

  private static final class Requests extends DatabaseRecords implements ApprovalStore {
    Requests(Database database) {
      super(database, "approval");
    }
  }

  private record Journals(Database database) implements JournalStore {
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
      database.query(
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
      database.update(
          "DELETE FROM sandbox_journal WHERE digest IN (SELECT digest FROM sandbox_journal GROUP BY digest HAVING MAX(written_millis) < ?)",
          time.toEpochMilli());
    }
  }

  DatabaseStore(Database database) {

    this.database = database;
  }

  @Override
  public RecordStore checkpoints() {
    return new DatabaseRecords(database, "checkpoint");
  }

  @Override
  public JournalStore journals() {
    return new Journals(database);
  }

  @Override
  public ApprovalStore approvals() {
    return new Requests(database);
  }
}
