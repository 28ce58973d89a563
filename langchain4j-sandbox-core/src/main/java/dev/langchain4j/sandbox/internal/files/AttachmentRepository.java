package dev.langchain4j.sandbox.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.internal.Sha256;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.store.RecordStore;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the attachments that wait for a sandbox: a conversation's in the store if there is one and
 * it works, and all others in memory. docs/stored-formats.md describes a record.
 */
public final class AttachmentRepository {
  private static final int MAX_FILES = 100;
  private static final long MAX_BYTES = 64 << 20;
  private static final long MAX_HEAP_BYTES = Runtime.getRuntime().maxMemory() / 8;
  private static final String HEADER = "sandbox-attachment 1 ";
  private static final Pattern NAME =
      Pattern.compile("attachment-(\\d{1,18})-(\\d{1,9})-(\\p{XDigit}{24})-(\\p{XDigit}{24})");

  private final @Nullable RecordStore store;
  private final InstantSource clock;
  private final Map<SandboxKey, Map<Entry, byte[]>> inMemory = new HashMap<>();
  private final Map<SandboxKey, Boolean> expired = LruMap.of(10_000);
  private long heapBytes;

  /** What a record's name says, so that files can be told apart without reading them. */
  record Entry(long millis, int size, String pathDigest, String contentDigest) {
    static Optional<Entry> parse(String name) {
      Matcher parts = NAME.matcher(name);
      return parts.matches()
          ? Optional.of(
              new Entry(
                  Long.parseLong(parts.group(1)),
                  Integer.parseInt(parts.group(2)),
                  parts.group(3),
                  parts.group(4)))
          : Optional.empty();
    }

    String name() {
      return "attachment-" + millis + "-" + size + "-" + pathDigest + "-" + contentDigest;
    }

    boolean isAt(String path) {
      return pathDigest.equals(digest(path.getBytes(UTF_8)));
    }

    boolean holds(byte[] content) {
      return size == content.length && contentDigest.equals(digest(content));
    }

    boolean isBefore(Instant time) {
      return Instant.ofEpochMilli(millis).isBefore(time);
    }
  }

  /** An attachment, read back. */
  @SuppressWarnings("ArrayRecordComponent") // It is only passed on, never compared.
  record File(String path, byte[] content) {}

  public AttachmentRepository(@Nullable RecordStore store, InstantSource clock) {
    this.store = store;
    this.clock = clock;
  }

  private static String digest(byte[] bytes) {
    return HexFormat.of().formatHex(Sha256.start().digest(bytes), 0, 12);
  }

  private @Nullable RecordStore storeOf(SandboxKey key) {
    return key.scope() == SandboxKey.Scope.CONVERSATION && key.digest() != null ? store : null;
  }

  private static String groupOf(SandboxKey key) {
    return key.requireDigest("A store finds a conversation");
  }

  /** Oldest first. */
  List<Entry> list(SandboxKey key) throws IOException {
    RecordStore records = storeOf(key);
    List<Entry> entries = new ArrayList<>(listInMemory(key));
    if (records != null) {
      entries.addAll(list(records, groupOf(key)));
    }
    entries.sort(Comparator.comparingLong(Entry::millis));
    return entries;
  }

  private static List<Entry> list(RecordStore records, String group) throws IOException {
    return records.names(group).stream().flatMap(name -> Entry.parse(name).stream()).toList();
  }

  synchronized List<Entry> listInMemory(SandboxKey key) {
    return List.copyOf(inMemory.getOrDefault(key, Map.of()).keySet());
  }

  /**
   * Returns false if there is no room for it beside those that are {@code waiting}. Unless it is
   * {@code durable}, it goes into memory even if there is a store.
   */
  boolean add(SandboxKey key, List<Entry> waiting, String path, byte[] content, boolean durable)
      throws IOException {
    if (waiting.size() >= MAX_FILES
        || waiting.stream().mapToLong(Entry::size).sum() + content.length > MAX_BYTES) {
      return false;
    }
    Entry entry =
        new Entry(clock.millis(), content.length, digest(path.getBytes(UTF_8)), digest(content));
    byte[] header = (HEADER + path + "\n").getBytes(UTF_8);
    byte[] record =
        ByteBuffer.allocate(header.length + content.length).put(header).put(content).array();
    RecordStore records = storeOf(key);
    if (records == null || !durable) {
      return addInMemory(key, entry, record);
    }
    records.create(groupOf(key), entry.name(), record);
    return true;
  }

  private synchronized boolean addInMemory(SandboxKey key, Entry entry, byte[] record) {
    if (heapBytes + record.length > MAX_HEAP_BYTES) {
      return false;
    }
    heapBytes += record.length;
    inMemory.computeIfAbsent(key, absent -> new HashMap<>()).put(entry, record);
    return true;
  }

  /** Empty if it has been removed meanwhile. */
  Optional<File> read(SandboxKey key, Entry entry) throws IOException {
    RecordStore records = storeOf(key);
    Optional<byte[]> record = readInMemory(key, entry);
    if (record.isEmpty() && records != null) {
      record = records.read(groupOf(key), entry.name());
    }
    return record.isEmpty() ? Optional.empty() : Optional.of(decode(entry, record.get()));
  }

  private synchronized Optional<byte[]> readInMemory(SandboxKey key, Entry entry) {
    return Optional.ofNullable(inMemory.getOrDefault(key, Map.of()).get(entry));
  }

  private static File decode(Entry entry, byte[] record) throws IOException {
    int start = Math.max(0, record.length - entry.size());
    String header = new String(record, 0, start, UTF_8);
    byte[] content = Arrays.copyOfRange(record, start, record.length);
    if (header.startsWith(HEADER) && header.endsWith("\n") && entry.holds(content)) {
      String path = header.substring(HEADER.length(), header.length() - 1);
      if (entry.isAt(path)) {
        return new File(path, content);
      }
    }
    throw new IOException(entry.name() + " is damaged, or is from a newer release");
  }

  void remove(SandboxKey key, Entry entry) throws IOException {
    RecordStore records = storeOf(key);
    if (records == null || readInMemory(key, entry).isPresent()) {
      removeInMemory(key, entry);
    } else {
      records.delete(groupOf(key), entry.name());
    }
  }

  private synchronized void removeInMemory(SandboxKey key, Entry entry) {
    inMemory.computeIfPresent(
        key,
        (same, files) -> {
          byte[] removed = files.remove(entry);
          heapBytes -= removed == null ? 0 : removed.length;
          return files.isEmpty() ? null : files;
        });
  }

  /** Whether any of the key's attachments in memory expired since this was last asked. */
  boolean takeExpired(SandboxKey key) {
    return expired.remove(key) != null;
  }

  /** Drops what has waited in memory for longer than this. */
  public synchronized void expireInMemory(Duration lifetime) {
    Instant oldest = clock.instant().minus(lifetime);
    for (SandboxKey key : new ArrayList<>(inMemory.keySet())) {
      for (Entry entry : listInMemory(key)) {
        if (entry.isBefore(oldest)) {
          removeInMemory(key, entry);
          expired.put(key, true);
        }
      }
    }
  }

  /** Drops what has waited in the store for longer than this. It lists every conversation. */
  public void expireInStore(Duration retention) throws IOException {
    if (store == null) {
      return;
    }
    Instant oldest = clock.instant().minus(retention);
    for (String group : store.groups()) {
      for (Entry entry : list(store, group)) {
        if (entry.isBefore(oldest)) {
          store.delete(group, entry.name());
        }
      }
    }
  }
}
