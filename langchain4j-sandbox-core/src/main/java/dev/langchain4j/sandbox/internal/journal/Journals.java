package dev.langchain4j.sandbox.internal.journal;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.coordination.DeletionFence;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.journal.Journal;
import dev.langchain4j.sandbox.store.JournalStore;
import java.io.IOException;
import java.time.InstantSource;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A registry's journals. A store that cannot be written is logged once, and fails no cell. */
public final class Journals {
  private static final Logger log = LoggerFactory.getLogger(Journals.class);

  /**
   * Begins the names of the journals of runs and of {@code open()}. No memory id leads to them, so
   * they expire even in a store that keeps conversations' journals until they are deleted.
   */
  public static final String TEMPORARY = "ffffffffffff";

  private final JournalStore store;
  private final boolean enabled;
  private final InstantSource clock;

  /** Names for the journals of ids that work only by {@code equals}. */
  private final Map<SandboxKey, String> names = LruMap.of(10_000);

  /** The cells that have begun here and not ended. Other unended cells read as lost. */
  private final Set<String> running = ConcurrentHashMap.newKeySet();

  private final ChartScripts.Cache scriptCache = new ChartScripts.Cache();
  private final AtomicBoolean failing = new AtomicBoolean();

  public Journals(JournalStore store, boolean enabled, InstantSource clock) {
    this.enabled = enabled;
    this.store = store;
    this.clock = clock;
  }

  /** A writer that leaves nothing in the journal of a deleted conversation. */
  public JournalWriter writer(SandboxKey key, DeletionFence fence) {
    Runnable undo = () -> Threads.guarded("Deleting a journal again", () -> delete(key));
    if (!enabled) {
      return new JournalWriter(record -> {}, running);
    }
    fence.look();
    return new JournalWriter(record -> fence.write(() -> append(key, record), undo), running);
  }

  /**
   * {@code files} reads a changed file as it is now, and {@code fresh} opens a sandbox to replay
   * in.
   */
  public Journal reader(
      SandboxKey key,
      @Nullable ChatMemoryId conversation,
      Function<String, byte[]> files,
      Supplier<Sandbox> fresh) {
    return new StoredJournal(
        records(key), scriptCache, conversation, running::contains, files, fresh);
  }

  public ChartScripts scripts(SandboxKey key) {
    return new ChartScripts(records(key), scriptCache);
  }

  public JournalOutline outline(SandboxKey key) {
    return new JournalOutline(records(key), running::contains);
  }

  public void delete(SandboxKey key) {
    records(key).delete();
  }

  private JournalRecords records(SandboxKey key) {
    return new JournalRecords(store, nameOf(key), enabled);
  }

  /** The name of the key's journal in the store. */
  public String nameOf(SandboxKey key) {
    if (key.digest() != null && key.scope() != SandboxKey.Scope.CONVERSATION) {
      return TEMPORARY + key.digest().substring(TEMPORARY.length());
    }
    return key.digest() != null
        ? key.digest()
        : names.computeIfAbsent(
            key, unnamed -> "00000000" + UUID.randomUUID().toString().replace("-", ""));
  }

  private void append(SandboxKey key, ObjectNode record) {
    try {
      scripts(key).append(record, clock.instant());
      failing.set(false);
    } catch (IOException | RuntimeException e) {
      if (!failing.getAndSet(true)) {
        log.error(
            "The journal cannot be written, and loses records until it can: {}", e.toString());
      }
    }
  }
}
