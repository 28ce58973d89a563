package dev.langchain4j.sandbox.internal.approval;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.store.RecordStore;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The records of approval requests, which docs/stored-formats.md describes. A request's id is its
 * group, a dash and a random part. Reading a record is apart from parsing it, so that a store that
 * fails is not taken for a record that is bad.
 */
record ApprovalRecords(RecordStore store, InstantSource clock) {
  /** Only an outcome whose charts refer to the journal's script has it. The rest have version 1. */
  static final int NEWEST_VERSION = 2;

  /** The request goes first, so that a claim made after any of these deletions finds none. */
  private static final List<String> RECORDS =
      List.of("request", "claim", "outcome", "told", "told-unknown");

  private static final String USE_STORE = "use the approval store";

  static <T> T access(Failures.Io<T> access) {
    return Failures.io(USE_STORE, access);
  }

  static String groupOf(String id) {
    return id.substring(0, 40);
  }

  private static String nameOf(String id, String record) {
    return id.substring(41) + "." + record;
  }

  /** Returns false if the record exists. */
  boolean create(String id, String record, ObjectNode json) {
    json.put("version", json.path("version").asInt(1)).put("at", clock.instant().toString());
    return access(() -> store.create(groupOf(id), nameOf(id, record), Json.bytes(json)));
  }

  Optional<byte[]> read(String id, String record) {
    return access(() -> store.read(groupOf(id), nameOf(id, record)));
  }

  /** Throws a {@link SandboxException} if the record is damaged or of a newer version. */
  static JsonNode parse(byte[] record) {
    JsonNode json = Failures.io("read an approval record", () -> Json.MAPPER.readTree(record));
    int version = json.path("version").asInt();
    if (version < 1 || version > NEWEST_VERSION) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "An approval record has format version %d, and this release reads 1 to %d"
              .formatted(version, NEWEST_VERSION));
    }
    return json;
  }

  /** The fields of a request of any version. One that is damaged or gone has none. */
  JsonNode fieldsOf(String id) {
    Optional<byte[]> request = read(id, "request");
    try {
      return request.isPresent() ? Json.MAPPER.readTree(request.get()) : MissingNode.getInstance();
    } catch (IOException damaged) {
      return MissingNode.getInstance();
    }
  }

  List<String> groups() {
    return access(store::groups);
  }

  Stream<String> ids(String group) {
    return ids(group, names(group));
  }

  /** The requests whose conversation has not been told their end. */
  Stream<String> untoldIds(String group) {
    Set<String> names = names(group);
    return ids(group, names).filter(id -> !names.contains(nameOf(id, "told")));
  }

  private Set<String> names(String group) {
    return Set.copyOf(access(() -> store.names(group)));
  }

  private static Stream<String> ids(String group, Set<String> names) {
    return names.stream()
        .filter(name -> name.endsWith(".request"))
        .map(name -> group + "-" + name.substring(0, name.indexOf('.')));
  }

  void remove(String id) {
    for (String record : RECORDS) {
      Failures.run(USE_STORE, () -> store.delete(groupOf(id), nameOf(id, record)));
    }
  }
}
