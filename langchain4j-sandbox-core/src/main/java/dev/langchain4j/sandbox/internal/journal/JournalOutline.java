package dev.langchain4j.sandbox.internal.journal;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectReader;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.internal.JournalFormat;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.journal.JournalEntry;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Says what happened in a journal of any size. It holds one record at a time, and decodes no
 * outputs or content.
 */
public final class JournalOutline {
  /** Jackson skips the fields that a class lacks without making strings of them. */
  private static final ObjectReader HEADERS =
      Json.MAPPER
          .readerFor(Header.class)
          .without(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  private final JournalRecords records;
  private final Predicate<String> isRunning;

  /** As a {@link JournalEntry}. {@code cellId} and {@code code} are empty unless it is a cell. */
  public record Item(
      JournalEntry.Kind kind,
      Instant at,
      String subject,
      String detail,
      String cellId,
      String code) {}

  record Header(
      int version,
      @Nullable String kind,
      @Nullable String at,
      @Nullable String subject,
      @Nullable String detail,
      @Nullable CellHeader cell) {}

  record CellHeader(@Nullable String id, @Nullable String code) {}

  JournalOutline(JournalRecords records, Predicate<String> isRunning) {
    this.records = records;
    this.isRunning = isRunning;
  }

  /**
   * Visits the entries, oldest first. A cell is visited once, where it began, unless it is running
   * here now. The visitor may be called on another thread, also after a store has timed out.
   *
   * @throws dev.langchain4j.sandbox.SandboxException if the journal cannot be read or is off
   */
  public void forEach(Consumer<Item> visitor) {
    Set<String> begun = new HashSet<>();
    records.forEach(
        record ->
            headerOf(record)
                .flatMap(header -> itemOf(header).filter(item -> isFirst(header, item, begun)))
                .ifPresent(visitor));
  }

  /** Reads the whole journal. One that cannot be read, or is off, shows nothing. */
  public FileHistory fileHistory() {
    FileHistory history = new FileHistory();
    try {
      records.forEach(history::add);
      return history;
    } catch (SandboxException e) {
      return new FileHistory();
    }
  }

  private boolean isFirst(Header header, Item item, Set<String> begun) {
    return JournalRecords.BEGIN.equals(header.kind)
        ? begun.add(item.cellId) && !isRunning.test(item.cellId)
        : !begun.remove(item.cellId);
  }

  /** Whether the record is the beginning or the end of this cell. */
  static boolean isOfCell(byte[] record, String id) {
    return headerOf(record).map(Header::cell).filter(cell -> text(cell.id).equals(id)).isPresent();
  }

  static boolean isScript(byte[] record, String digest) {
    return headerOf(record)
        .filter(header -> JournalFormat.SCRIPT.equals(header.kind) && digest.equals(header.subject))
        .isPresent();
  }

  /** When the record was written. Empty if it is torn. */
  static Optional<Instant> timeOf(byte[] record) {
    return headerOf(record).flatMap(JournalOutline::itemOf).map(Item::at);
  }

  private static Optional<Header> headerOf(byte[] record) {
    try {
      Optional<Header> header = Optional.ofNullable(HEADERS.readValue(record));
      header.ifPresent(present -> JournalRecords.checkVersion(present.version));
      return header;
    } catch (IOException torn) {
      return Optional.empty();
    }
  }

  private static Optional<Item> itemOf(Header header) {
    CellHeader cell = header.cell == null ? new CellHeader("", "") : header.cell;
    try {
      return Optional.of(
          new Item(
              JournalRecords.kindOf(text(header.kind)),
              Instant.parse(text(header.at)),
              text(header.subject),
              text(header.detail),
              text(cell.id),
              text(cell.code)));
    } catch (IllegalArgumentException | DateTimeException noEntry) {
      return Optional.empty();
    }
  }

  private static String text(@Nullable String field) {
    return field == null ? "" : field;
  }
}
