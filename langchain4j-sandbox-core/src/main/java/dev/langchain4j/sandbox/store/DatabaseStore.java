package dev.langchain4j.sandbox.store;

import dev.langchain4j.sandbox.approval.ApprovalStore;
import dev.langchain4j.sandbox.journal.JournalStore;
import java.io.IOException;
import java.time.Instant;
import java.util.function.Consumer;

/** The store in two tables. */
final class DatabaseStore extends DatabaseRecords implements SandboxStore {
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
    super(database, "checkpoint");
    this.database = database;
  }

  @Override
  public JournalStore journal() {
    return new Journals(database);
  }

  @Override
  public ApprovalStore approvals() {
    return new Requests(database);
  }
}
