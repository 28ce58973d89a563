package dev.langchain4j.sandbox.internal.coordination;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Sha256;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Finds what is stored for a conversation or a run, by its name or its metadata. An <i>owner</i> is
 * what a deletion names. Its <i>parts</i> are itself and its sub-agents' sandboxes.
 */
public record MetadataIndex(RecordGroups groups, String application) {
  private static final String PREFIX = "part-";

  /** An owner that is used with ever new metadata is found by this many sets of it. */
  private static final int MAX_RECORDS = 1000;

  /** A record is written afresh once a day while it is used, so that it outlasts the state. */
  public static final Duration RENEWAL = Duration.ofDays(1);

  /** Lets a deletion find the part by its owner, and the owner by this metadata. */
  public void add(String owner, String part, Map<String, String> metadata, DeletionFence fence)
      throws IOException {
    RecordGroup records = groups.of(owner);
    ObjectNode fields =
        Json.object().put("application", application).put("owner", owner).put("part", part);
    RecordGroup.Listing listing = records.list();
    fields.put("after", lastDeletion(listing));
    new TreeMap<>(metadata).forEach(fields.putObject("metadata")::put);
    String stem = PREFIX + Sha256.of(fields.toString()).substring(0, 20) + "-";
    String name = stem + records.clock().millis() / RENEWAL.toMillis();
    List<String> older = listing.starting(stem);
    if (listing.has(name) || (older.isEmpty() && listing.starting(PREFIX).size() >= MAX_RECORDS)) {
      return;
    }
    if (!fence.isClosed()) {
      records.create(name, fields);
      records.delete(fence.isClosed() ? List.of(name) : older);
    }
  }

  /** It reads the records of every owner in the store. */
  public Set<String> ownersWith(String key, String value) throws IOException {
    Set<String> owners = new TreeSet<>();
    for (RecordGroup records : groups.all()) {
      read(records).values().stream()
          .filter(fields -> application.equals(fields.path("application").textValue()))
          .filter(fields -> value.equals(fields.path("metadata").path(key).textValue()))
          .forEach(fields -> owners.add(fields.path("owner").asText()));
    }
    return owners;
  }

  public List<String> partsOf(String owner) throws IOException {
    return read(groups.of(owner)).values().stream()
        .map(fields -> fields.path("part").asText())
        .toList();
  }

  /** Removes the owner's records, apart from those written since its last deletion began. */
  public void removeDeleted(String owner) throws IOException {
    RecordGroup records = groups.of(owner);
    String last = lastDeletion(records.list());
    for (Map.Entry<String, JsonNode> record : read(records).entrySet()) {
      if (!record.getValue().path("after").asText().equals(last)) {
        records.delete(record.getKey());
      }
    }
  }

  private static String lastDeletion(RecordGroup.Listing listing) {
    return listing.tombstones().stream().reduce("", (older, newer) -> newer);
  }

  private static Map<String, JsonNode> read(RecordGroup records) throws IOException {
    Map<String, JsonNode> found = new HashMap<>();
    for (String name : records.list().starting(PREFIX)) {
      records.read(name).ifPresent(fields -> found.put(name, fields));
    }
    return found;
  }
}
