package dev.langchain4j.sandbox.store;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Journals on the heap. When it is full, the one that was written to longest ago gives way. */
final class MemoryJournalStore implements JournalStore {
  private static final int OVERHEAD_BYTES = 64;

  private final long maxBytes;
  private final Map<String, Records> journals = new LinkedHashMap<>();
  private long bytes;

  private static final class Records {
    final Deque<byte[]> lines = new ArrayDeque<>();
    long bytes;
  }

  MemoryJournalStore(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  @Override
  public synchronized void append(String journal, byte[] record) {
    if (record.length + OVERHEAD_BYTES > maxBytes) {
      return;
    }
    Records records = journals.remove(journal);
    records = records == null ? new Records() : records;
    journals.put(journal, records);
    records.lines.add(record);
    charge(records, record.length + OVERHEAD_BYTES);
    while (bytes > maxBytes) {
      // A journal with over half of the room gives way itself, so that it cannot push out the rest.
      boolean greedy = records.bytes > maxBytes / 2 && records.lines.size() > 1;
      String name = greedy ? journal : journals.keySet().iterator().next();
      Records loser = requireNonNull(journals.get(name));
      charge(loser, -(loser.lines.removeFirst().length + OVERHEAD_BYTES));
      if (loser.lines.isEmpty()) {
        journals.remove(name);
      }
    }
  }

  private void charge(Records records, long size) {
    records.bytes += size;
    bytes += size;
  }

  @Override
  public void read(String journal, Consumer<byte[]> reader) {
    List<byte[]> lines;
    synchronized (this) {
      Records records = journals.get(journal);
      lines = records == null ? List.of() : List.copyOf(records.lines);
    }
    lines.forEach(reader);
  }

  @Override
  public synchronized void delete(String journal) {
    Records records = journals.remove(journal);
    bytes -= records == null ? 0 : records.bytes;
  }
}
