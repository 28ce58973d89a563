package dev.langchain4j.sandbox.internal.journal;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.JournalFormat;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.journal.Journal;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.sandbox.journal.MarkdownCell;
import dev.langchain4j.sandbox.journal.Replay;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads one journal from its store. */
record StoredJournal(
    JournalRecords records,
    ChartScripts.Cache scriptCache,
    @Nullable ChatMemoryId conversation,
    Predicate<String> isRunning,
    Function<String, byte[]> files,
    Supplier<Sandbox> fresh)
    implements Journal {
  private static final long MAX_BYTES = 32 << 20;

  private record Entry(
      JournalEntry.Kind kind,
      Instant at,
      Optional<Execution> execution,
      String subject,
      String detail,
      Optional<byte[]> stored)
      implements JournalEntry {
    @Override
    public Optional<byte[]> content() {
      return stored.map(byte[]::clone);
    }

    @Override
    public String toString() {
      return kind + " at " + at;
    }
  }

  /** The newest records that fit the bound, after a mark for the others. */
  private static final class Tail implements Consumer<byte[]> {
    private final Deque<byte[]> newest = new ArrayDeque<>();
    private long bytes;
    private boolean cut;

    @Override
    public void accept(byte[] record) {
      newest.add(record);
      bytes += record.length;
      while (bytes > MAX_BYTES && newest.size() > 1) {
        bytes -= newest.removeFirst().length;
        cut = true;
      }
    }

    Deque<byte[]> finish() {
      if (cut) {
        Instant at =
            newest.stream()
                .flatMap(record -> JournalOutline.timeOf(record).stream())
                .findFirst()
                .orElse(Instant.EPOCH);
        newest.addFirst(
            JournalFormat.cut(
                at,
                "Earlier entries are left out, because only a journal's newest 32 MiB are read"));
      }
      return newest;
    }
  }

  @Override
  public List<JournalEntry> entries() {
    Tail tail = new Tail();
    records.forEach(tail);
    Deque<byte[]> newest = tail.finish();
    ChartScripts scripts = new ChartScripts(records, scriptCache);
    // A cell's second record replaces its first, in the first one's place.
    Map<Object, JournalEntry> entries = new LinkedHashMap<>();
    while (!newest.isEmpty()) {
      parse(newest.removeFirst(), scripts)
          .ifPresent(
              entry ->
                  entries.put(
                      entry.execution().<Object>map(Execution::id).orElseGet(Object::new), entry));
    }
    return List.copyOf(entries.values());
  }

  @Override
  public Optional<Execution> execution(String id) {
    AtomicReference<byte[]> last = new AtomicReference<>();
    records.forEach(
        record -> {
          if (JournalOutline.isOfCell(record, id)) {
            last.set(record);
          }
        });
    return Optional.ofNullable(last.get())
        .flatMap(record -> parse(record, new ChartScripts(records, scriptCache)))
        .flatMap(JournalEntry::execution);
  }

  private Optional<JournalEntry> parse(byte[] record, ChartScripts scripts) {
    try {
      JsonNode json = Json.MAPPER.readTree(record);
      JournalRecords.checkVersion(json.path("version").asInt());
      boolean began = json.path("kind").asText().equals(JournalRecords.BEGIN);
      if (began && isRunning.test(json.path("cell").path("id").asText())) {
        return Optional.empty();
      }
      Instant at = Instant.parse(json.path("at").asText());
      return Optional.of(
          new Entry(
              JournalRecords.kindOf(json.path("kind").asText()),
              at,
              json.has("cell")
                  ? Optional.of(
                      ExecutionJson.read(json.path("cell"), at, conversation, files, scripts))
                  : Optional.empty(),
              json.path("subject").asText(),
              json.path("detail").asText(),
              Optional.ofNullable(json.path("content").binaryValue())));
    } catch (IOException | IllegalArgumentException | DateTimeException noEntry) {
      return Optional.empty();
    }
  }

  @Override
  public void delete() {
    records.delete();
  }

  @Override
  public String toNotebook() {
    return toNotebook(List.of());
  }

  @Override
  public String toNotebook(List<MarkdownCell> text) {
    return Notebook.of(entries(), Checks.notNull(text, "text"));
  }

  @Override
  public Replay replay() {
    records.checkEnabled();
    try (Sandbox sandbox = fresh.get()) {
      return replayIn(sandbox);
    }
  }

  @Override
  public Replay replayIn(Sandbox sandbox) {
    return ReplayResult.of(entries(), Checks.notNull(sandbox, "sandbox"));
  }
}
