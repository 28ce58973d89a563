package dev.langchain4j.sandbox.internal.coordination;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.store.RecordStore;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One conversation's coordination records.
 *
 * @param listings the newest listing of each group that was used lately
 */
record RecordGroup(
    RecordStore store, String group, InstantSource clock, Map<String, Listing> listings) {
  private static final int VERSION = 1;

  /**
   * The group's names in order, as they were at or after {@code nanos}. Each call asks several
   * times for the lock's queue and the tombstones among them.
   */
  record Listing(List<String> names, long nanos, List<Ticket> queue, List<String> tombstones) {
    Listing(List<String> names, long nanos) {
      this(names, nanos, Ticket.in(names), starting(names, DeletionFence.TOMBSTONE));
    }

    boolean has(String name) {
      return names.contains(name);
    }

    List<String> starting(String prefix) {
      return starting(names, prefix);
    }

    private static List<String> starting(List<String> names, String prefix) {
      return names.stream().filter(name -> name.startsWith(prefix)).toList();
    }
  }

  Listing list() throws IOException {
    long now = System.nanoTime();
    Listing listing = new Listing(store.names(group).stream().sorted().toList(), now);
    listings.merge(group, listing, (one, other) -> one.nanos - other.nanos > 0 ? one : other);
    return listing;
  }

  /** A listing that may be a few milliseconds old. */
  Listing recent() throws IOException {
    Listing last = listings.get(group);
    return last != null && System.nanoTime() - last.nanos < RecordGroups.LISTING_LIFE.toNanos()
        ? last
        : list();
  }

  /** As {@link #recent()}, but not from before this {@link System#nanoTime}. */
  Listing recent(long notBefore) throws IOException {
    Listing listing = recent();
    return listing.nanos - notBefore >= 0 ? listing : list();
  }

  void create(String name) throws IOException {
    create(name, Json.object());
  }

  void create(String name, ObjectNode fields) throws IOException {
    fields.put("version", VERSION).put("at", clock.instant().toString());
    store.create(group, name, Json.bytes(fields));
  }

  /** Empty if it is gone or damaged. */
  Optional<JsonNode> read(String name) throws IOException {
    Optional<byte[]> record = store.read(group, name);
    try {
      return record.isEmpty() ? Optional.empty() : Optional.of(Json.MAPPER.readTree(record.get()));
    } catch (JsonProcessingException damaged) {
      return Optional.empty();
    }
  }

  void delete(String name) throws IOException {
    store.delete(group, name);
  }

  void delete(List<String> names) throws IOException {
    for (String name : names) {
      delete(name);
    }
  }

  static boolean isOlder(JsonNode record, Instant time) {
    try {
      return Instant.parse(record.path("at").asText()).isBefore(time);
    } catch (DateTimeException damaged) {
      return true;
    }
  }
}
