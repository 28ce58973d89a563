package dev.langchain4j.sandbox.internal.artifacts;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Named values of many owners, within a number of bytes. When it is full, the owner who holds the
 * most loses its oldest value, so one owner's flood pushes out its own values. Thread-safe.
 */
final class FairCache<V> {
  /** Counted for each value, so that empty ones are bounded too. */
  private static final int OVERHEAD = 1024;

  private final long capacity;
  private final Quota quota;
  private final InstantSource clock;
  private final Map<Object, Share<V>> shares = new HashMap<>();
  private long total;

  private record Entry<V>(V value, long size, Instant at) {}

  /** One owner's entries, oldest first. */
  private static final class Share<V> {
    final Map<String, Entry<V>> entries = new LinkedHashMap<>();
    long bytes;

    long weight() {
      return bytes + (long) OVERHEAD * entries.size();
    }

    String oldest() {
      return entries.keySet().iterator().next();
    }
  }

  FairCache(long capacity, Quota quota, InstantSource clock) {
    this.capacity = capacity;
    this.quota = quota;
    this.clock = clock;
  }

  /** The most that one value may take. */
  long maxSize() {
    return Math.min(quota.bytes(), capacity / 2);
  }

  /** Adds or replaces a value of at most {@link #maxSize()}, as the owner's newest. */
  synchronized void put(Object owner, String name, V value, long size) {
    remove(owner, name);
    Share<V> own = shares.getOrDefault(owner, new Share<>());
    while (!own.entries.isEmpty() && !quota.allows(own.entries.size() + 1, own.bytes + size)) {
      remove(owner, own.oldest());
    }
    while (!shares.isEmpty() && total + size + OVERHEAD > capacity) {
      Map.Entry<Object, Share<V>> largest =
          shares.entrySet().stream()
              .max(Comparator.comparingLong(share -> share.getValue().weight()))
              .orElseThrow();
      remove(largest.getKey(), largest.getValue().oldest());
    }
    own.entries.put(name, new Entry<>(value, size, clock.instant()));
    own.bytes += size;
    total += size + OVERHEAD;
    shares.put(owner, own);
  }

  /** As {@link #put}, but a value of that name, which has the same size, stays. Returns that. */
  synchronized V putIfAbsent(Object owner, String name, V value, long size) {
    V kept = get(owner, name).orElse(value);
    put(owner, name, kept, size);
    return kept;
  }

  synchronized Optional<V> get(Object owner, String name) {
    return Optional.ofNullable(shares.get(owner))
        .map(share -> share.entries.get(name))
        .map(Entry::value);
  }

  synchronized List<V> values(Object owner) {
    Share<V> share = shares.get(owner);
    return share == null ? List.of() : share.entries.values().stream().map(Entry::value).toList();
  }

  synchronized void remove(Object owner, String name) {
    Share<V> share = shares.get(owner);
    Entry<V> entry = share == null ? null : share.entries.remove(name);
    if (share != null && entry != null) {
      share.bytes -= entry.size;
      total -= entry.size + OVERHEAD;
      if (share.entries.isEmpty()) {
        shares.remove(owner);
      }
    }
  }

  synchronized void removeAll(Object owner) {
    Share<V> share = shares.remove(owner);
    total -= share == null ? 0 : share.weight();
  }

  /** Removes all values of the owners who have added none for so long. */
  synchronized void removeIdle(Duration time) {
    Instant limit = clock.instant().minus(time);
    Map.copyOf(shares)
        .forEach(
            (owner, share) -> {
              if (share.entries.values().stream().allMatch(entry -> entry.at.isBefore(limit))) {
                removeAll(owner);
              }
            });
  }
}
