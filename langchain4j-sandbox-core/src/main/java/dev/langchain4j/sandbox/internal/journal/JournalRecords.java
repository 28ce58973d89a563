package dev.langchain4j.sandbox.internal.journal;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.JournalFormat;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.sandbox.store.JournalStore;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** One journal's records in its store. docs/stored-formats.md describes them. */
record JournalRecords(JournalStore store, String name, boolean enabled) {
  static final String BEGIN = "BEGIN";

  void append(ObjectNode record) throws IOException {
    store.append(name, Json.bytes(record));
  }

  void forEach(Consumer<byte[]> reader) {
    checkEnabled();
    Failures.run("read a journal", () -> store.read(name, reader));
  }

  /** Reads no further than the first record that matches. */
  Optional<byte[]> findFirst(Predicate<byte[]> wanted) {
    AtomicReference<byte[]> found = new AtomicReference<>();
    try {
      forEach(
          record -> {
            if (wanted.test(record)) {
              found.set(record);
              // A store's reader has no other way to stop it. The store may wrap the exception.
              throw new CancellationException();
            }
          });
    } catch (RuntimeException e) {
      if (found.get() == null) {
        throw e;
      }
    }
    return Optional.ofNullable(found.get());
  }

  /** An empty answer would pass for a conversation in which nothing ran. */
  void checkEnabled() {
    if (!enabled) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "The journal is switched off. To keep one, build the registry with journal(true)");
    }
  }

  /** Also works while the journal is off, for what was written before. */
  void delete() {
    Failures.run("delete a journal", () -> store.delete(name));
  }

  static void checkVersion(int version) {
    if (version > JournalFormat.NEWEST_VERSION) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "The journal has format version " + version + ". Read it with a newer release");
    }
  }

  /**
   * The kind of entry that a kind of record makes.
   *
   * @throws IllegalArgumentException if it makes none
   */
  static JournalEntry.Kind kindOf(String kind) {
    return kind.equals(BEGIN) ? JournalEntry.Kind.EXECUTION : JournalEntry.Kind.valueOf(kind);
  }
}
