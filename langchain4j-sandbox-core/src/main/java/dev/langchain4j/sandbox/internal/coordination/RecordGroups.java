package dev.langchain4j.sandbox.internal.coordination;

import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.store.RecordStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Finds the small group of records that each conversation has beside its checkpoint. Most of what
 * they say is in their names, so one listing tells an instance where it stands.
 */
public final class RecordGroups {
  /**
   * How long a listing may be reused, so that cells in quick succession share one. Whoever erases a
   * conversation waits this long, by when everyone must list it again.
   */
  static final Duration LISTING_LIFE = Duration.ofMillis(10);

  private static final String PREFIX = "cccccccccccc";

  private final RecordStore store;
  private final InstantSource clock;
  private final Map<String, RecordGroup.Listing> listings = LruMap.of(1000);

  public RecordGroups(RecordStore store, InstantSource clock) {
    this.store = store;
    this.clock = clock;
  }

  /** Waits until no instance relies on a listing from before now. */
  public static void awaitListingsExpired() {
    Threads.await(new CompletableFuture<>(), LISTING_LIFE);
  }

  /** {@code name} is the 40 digits under which a conversation or a run is stored. */
  RecordGroup of(String name) {
    return new RecordGroup(store, PREFIX + name.substring(PREFIX.length()), clock, listings);
  }

  List<RecordGroup> all() throws IOException {
    return store.groups().stream().filter(group -> group.startsWith(PREFIX)).map(this::of).toList();
  }

  /** Deletes the records that were written before this time. */
  public void removeOlderThan(Instant time) throws IOException {
    for (RecordGroup group : all()) {
      // In the order of names a lock goes before its flag, and so never reads as unsaved.
      for (String name : group.list().names()) {
        if (group.read(name).filter(record -> RecordGroup.isOlder(record, time)).isPresent()) {
          group.delete(name);
        }
      }
    }
  }
}
