package dev.langchain4j.sandbox.store;

import dev.langchain4j.sandbox.internal.JournalFormat;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One journal of a {@link MemoryJournalStore}, whose lock guards it. It marks what it drops. */
final class MemoryJournal {
  private static final int OVERHEAD_BYTES = 96;

  private final String name;
  private final long largeBytes;
  private final Deque<Line> lines = new ArrayDeque<>();

  /** The lines over {@link #largeBytes}, oldest first. */
  private final Deque<Line> large = new ArrayDeque<>();

  private long bytes;
  private Instant lastWritten = Instant.EPOCH;

  /** When the newest of the records that were dropped from the start was written. */
  private @Nullable Instant cutAt;

  private static final class Line {
    final Instant written = Instant.now();
    byte[] record;

    Line(byte[] record) {
      this.record = record;
    }

    long size() {
      return record.length + (long) OVERHEAD_BYTES;
    }
  }

  MemoryJournal(String name, long largeBytes) {
    this.name = name;
    this.largeBytes = largeBytes;
  }

  String name() {
    return name;
  }

  long bytes() {
    return bytes;
  }

  Instant lastWritten() {
    return lastWritten;
  }

  /** A record over {@code maxBytes} is shrunk at once, since no trimming could make room for it. */
  void add(byte[] record, long maxBytes) {
    Line line = new Line(record);
    lines.add(line);
    bytes += line.size();
    lastWritten = line.written;
    if (line.size() > maxBytes) {
      shrink(line, Math.min(largeBytes, maxBytes));
    } else if (line.size() > largeBytes) {
      large.add(line);
    }
  }

  /** Drops the content of the oldest large record or, if there is none, the oldest record. */
  void trim() {
    if (large.isEmpty()) {
      Line oldest = lines.removeFirst();
      bytes -= oldest.size();
      cutAt = oldest.written;
    } else {
      shrink(large.removeFirst(), largeBytes);
    }
  }

  private void shrink(Line line, long maxBytes) {
    bytes -= line.size();
    Optional<byte[]> rest = JournalFormat.withoutContent(line.record);
    if (rest.isEmpty()) {
      lines.removeLastOccurrence(line);
      return;
    }
    line.record = rest.get();
    if (line.size() > maxBytes) {
      line.record =
          JournalFormat.cut(line.written, "An entry was too large for the journal in memory");
    }
    bytes += line.size();
  }

  List<byte[]> records() {
    List<byte[]> records = new ArrayList<>();
    if (cutAt != null) {
      records.add(
          JournalFormat.cut(
              cutAt, "Earlier entries were dropped, because the journal in memory was full"));
    }
    lines.forEach(line -> records.add(line.record));
    return records;
  }
}
