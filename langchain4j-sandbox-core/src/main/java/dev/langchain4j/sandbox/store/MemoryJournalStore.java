package dev.langchain4j.sandbox.store;

import static java.util.Objects.requireNonNullElseGet;

import dev.langchain4j.sandbox.internal.LruMap;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Journals on the heap, within one bound. Each journal has a share of the room, and may use more
 * while there is some. When the store is full, it trims the largest journal that is over its share,
 * so a huge journal pays for itself. Only when none is over does it trim the one that was written
 * to longest ago, so that new conversations are never turned away.
 */
final class MemoryJournalStore implements JournalStore {
  private static final int SHARES = 32;
  private static final int MIN_LARGE_BYTES = 64 << 10;
  private static final int ROOM_PER_EMPTIED_JOURNAL = 2048;
  private static final int MIN_EMPTIED_JOURNALS = 100;

  private final long maxBytes;
  private final long share;

  /** In the order of their last writes. */
  private final Map<String, MemoryJournal> journals = new LinkedHashMap<>();

  private final Set<MemoryJournal> overShare = new HashSet<>();

  /** Journals of which only the mark of the cut is left. They are bounded by their number. */
  private final Map<String, MemoryJournal> emptied;

  private long bytes;

  MemoryJournalStore(long maxBytes) {
    this.maxBytes = maxBytes;
    share = maxBytes / SHARES;
    long marks = Math.max(MIN_EMPTIED_JOURNALS, maxBytes / ROOM_PER_EMPTIED_JOURNAL);
    emptied = LruMap.of((int) Math.min(marks, Integer.MAX_VALUE));
  }

  @Override
  public synchronized void append(String name, byte[] record) {
    MemoryJournal written = requireNonNullElseGet(remove(name), () -> newJournal(name));
    journals.put(name, written);
    bytes += written.bytes();
    change(written, journal -> journal.add(record, maxBytes));
    while (bytes > maxBytes) {
      change(
          overShare.stream()
              .max(Comparator.comparingLong(MemoryJournal::bytes))
              .orElseGet(() -> journals.values().iterator().next()),
          MemoryJournal::trim);
    }
  }

  private MemoryJournal newJournal(String name) {
    return new MemoryJournal(name, Math.max(share, MIN_LARGE_BYTES));
  }

  /** Keeps the sum and the sets true. */
  private void change(MemoryJournal journal, Consumer<MemoryJournal> change) {
    bytes -= journal.bytes();
    change.accept(journal);
    bytes += journal.bytes();
    if (journal.bytes() > share) {
      overShare.add(journal);
    } else {
      overShare.remove(journal);
    }
    if (journal.bytes() == 0) {
      journals.remove(journal.name());
      emptied.put(journal.name(), journal);
    }
  }

  private @Nullable MemoryJournal remove(String name) {
    MemoryJournal journal = journals.remove(name);
    if (journal == null) {
      return emptied.remove(name);
    }
    overShare.remove(journal);
    bytes -= journal.bytes();
    return journal;
  }

  @Override
  public void read(String name, Consumer<byte[]> reader) {
    List<byte[]> records;
    synchronized (this) {
      MemoryJournal journal = journals.getOrDefault(name, emptied.get(name));
      records = journal == null ? List.of() : journal.records();
    }
    records.forEach(reader);
  }

  @Override
  public synchronized void delete(String name) {
    remove(name);
  }

  @Override
  public synchronized void deleteUnwrittenSince(Instant time, String prefix) {
    for (MemoryJournal journal : List.copyOf(journals.values())) {
      if (journal.name().startsWith(prefix) && journal.lastWritten().isBefore(time)) {
        remove(journal.name());
      }
    }
  }
}
