package dev.langchain4j.sandbox.internal.coordination;

import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.store.RecordStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Records that need not outlive the JVM. */
public final class MemoryRecordStore implements RecordStore {
  private final Map<String, Map<String, byte[]>> groups;

  /** Beyond {@code maxGroups}, it drops the group that was used least recently. */
  public MemoryRecordStore(int maxGroups) {
    groups = LruMap.of(maxGroups);
  }

  @Override
  public synchronized boolean create(String group, String name, byte[] record) {
    return groups.computeIfAbsent(group, absent -> new HashMap<>()).putIfAbsent(name, record)
        == null;
  }

  @Override
  public synchronized Optional<byte[]> read(String group, String name) {
    return Optional.ofNullable(groups.getOrDefault(group, Map.of()).get(name));
  }

  @Override
  public synchronized List<String> groups() {
    return List.copyOf(groups.keySet());
  }

  @Override
  public synchronized List<String> names(String group) {
    return List.copyOf(groups.getOrDefault(group, Map.of()).keySet());
  }

  @Override
  public synchronized void delete(String group, String name) {
    groups.computeIfPresent(
        group,
        (same, records) -> {
          records.remove(name);
          return records.isEmpty() ? null : records;
        });
  }
}
