package dev.langchain4j.sandbox.internal.tools;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.approval.ToolCall;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.journal.ExecutionJson;
import dev.langchain4j.sandbox.internal.lifecycle.SandboxKey;
import dev.langchain4j.sandbox.internal.registry.Registry;
import dev.langchain4j.sandbox.store.ApprovalStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Approval requests in one store. A request is a set of records that are each written once: the
 * request, the claim that decides it, the outcome, and a mark that its conversation was told. Only
 * one caller can create the claim, and only that caller runs the code. Its id is its group, a dash
 * and a random part.
 */
final class RequestBook {
  private static final int VERSION = 1;
  private static final Pattern ID = Pattern.compile("[0-9a-f]{40}-[0-9a-f]{32}");
  private static final Duration KEPT = Duration.ofDays(7);

  /** The request goes first, so that a claim made after any of these deletions finds none. */
  private static final List<String> RECORDS =
      List.of("request", "claim", "outcome", "told", "told-unknown");

  /** The requests that this instance is running. */
  final Set<String> running = ConcurrentHashMap.newKeySet();

  private final ApprovalStore store;
  private final Registry registry;

  /** Memory ids that have no stored form, by request. Only blocking requests have such ids. */
  private final Map<String, ChatMemoryId> unencoded = new ConcurrentHashMap<>();

  private interface Access<T> {
    T get() throws IOException;
  }

  RequestBook(ApprovalStore store, Registry registry) {
    this.store = store;
    this.registry = registry;
  }

  private static <T> T access(Access<T> access) {
    try {
      return access.get();
    } catch (IOException e) {
      throw Failures.io("use the approval store", e);
    }
  }

  static String newId(String group) {
    return group + "-" + UUID.randomUUID().toString().replace("-", "");
  }

  static String groupOf(String id) {
    return id.substring(0, 40);
  }

  private static String nameOf(String id, String record) {
    return id.substring(41) + "." + record;
  }

  private boolean create(String id, String record, ObjectNode json) {
    json.put("version", VERSION).put("at", now().toString());
    return access(() -> store.create(groupOf(id), nameOf(id, record), Json.bytes(json)));
  }

  private Optional<JsonNode> read(String id, String record) {
    Optional<JsonNode> json =
        access(() -> store.read(groupOf(id), nameOf(id, record)))
            .map(bytes -> access(() -> Json.MAPPER.readTree(bytes)));
    if (json.isPresent() && json.get().path("version").asInt() != VERSION) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "An approval record has format version "
              + json.get().path("version").asInt()
              + ", and this release reads "
              + VERSION);
    }
    return json;
  }

  private Instant now() {
    return registry.config().clock.instant();
  }

  void add(String id, ToolCall call, SandboxKey key, Duration lifetime) {
    Instant now = now();
    ObjectNode json =
        Json.object()
            .put("application", registry.config().applicationName())
            .put("scope", key.scope().name())
            .put("agent", key.agent())
            .put("invocationId", call.invocationId().toString())
            .put("tool", call.tool())
            .put("language", call.language().name())
            .put("code", call.code())
            .put("requestedAt", now.toString())
            .put("expiresAt", now.plus(lifetime).toString());
    call.metadata().forEach(json.putObject("metadata")::put);
    call.conversation()
        .ifPresent(
            conversation -> {
              String encoded =
                  registry
                      .keys()
                      .of(SandboxKey.Scope.CONVERSATION, conversation.value(), "")
                      .encodedId();
              json.put("conversation", encoded);
              if (encoded == null) {
                unencoded.put(id, conversation);
              }
            });
    create(id, "request", json);
  }

  Optional<StoredRequest> find(String id) {
    if (!ID.matcher(Checks.notNull(id, "id")).matches()) {
      return Optional.empty();
    }
    return read(id, "request")
        .filter(
            json -> json.path("application").asText().equals(registry.config().applicationName()))
        .map(json -> assemble(id, json));
  }

  private StoredRequest assemble(String id, JsonNode json) {
    ChatMemoryId known = unencoded.get(id);
    Supplier<Optional<ChatMemoryId>> owner =
        () ->
            Optional.ofNullable(known)
                .or(
                    () ->
                        Optional.ofNullable(json.path("conversation").textValue())
                            .map(encoded -> ChatMemoryId.of(registry.keys().decode(encoded))));
    Optional<JsonNode> claim = read(id, "claim");
    if (claim.isEmpty()) {
      return new StoredRequest(
          id, json, owner, ApprovalRequest.State.PENDING, "", Optional.empty());
    }
    String decision = claim.get().path("decision").asText();
    if (!decision.equals("APPROVED")) {
      return new StoredRequest(
          id,
          json,
          owner,
          ApprovalRequest.State.valueOf(decision),
          claim.get().path("reason").asText(),
          Optional.empty());
    }
    boolean here =
        running.contains(id); // Read before the outcome, which is written before this changes.
    Optional<JsonNode> outcome = read(id, "outcome");
    if (outcome.isEmpty()) {
      return new StoredRequest(
          id,
          json,
          owner,
          here ? ApprovalRequest.State.RUNNING : ApprovalRequest.State.UNKNOWN,
          "",
          Optional.empty());
    }
    Optional<Execution> execution =
        Optional.ofNullable(outcome.get().get("cell"))
            .map(
                cell ->
                    access(
                        () ->
                            ExecutionJson.read(
                                cell,
                                now(),
                                owner.get().orElse(null),
                                path -> read(owner.get(), json, path))));
    return new StoredRequest(
        id,
        json,
        owner,
        ApprovalRequest.State.DONE,
        outcome.get().path("failure").asText(),
        execution);
  }

  private byte[] read(Optional<ChatMemoryId> conversation, JsonNode request, String path) {
    return registry
        .conversation(
            conversation.orElseThrow(Failures::closed), request.path("agent").asText(), Map.of())
        .files()
        .read(path);
  }

  List<String> groups() {
    return access(store::groups);
  }

  /** The group's requests whose conversation has not been told their end, oldest first. */
  List<StoredRequest> untold(String group) {
    Set<String> names = Set.copyOf(access(() -> store.names(group)));
    return ids(group, names)
        .filter(id -> !names.contains(nameOf(id, "told")))
        .flatMap(id -> find(id).stream())
        .sorted(Comparator.comparing(StoredRequest::requestedAt))
        .toList();
  }

  private static Stream<String> ids(String group, Collection<String> names) {
    return names.stream()
        .filter(name -> name.endsWith(".request"))
        .map(name -> group + "-" + name.substring(0, name.indexOf('.')));
  }

  /** Decides a request. Returns false if someone else did, or it is gone. */
  boolean claim(String id, String decision, String reason) {
    if (!create(id, "claim", Json.object().put("decision", decision).put("reason", reason))) {
      return false;
    }
    if (read(id, "request").isEmpty()) {
      remove(id);
      return false;
    }
    return true;
  }

  void complete(String id, Consumer<ObjectNode> outcome) {
    ObjectNode json = Json.object();
    outcome.accept(json);
    if (create(id, "outcome", json) && read(id, "request").isEmpty()) {
      remove(id);
    }
  }

  /** Returns false if the conversation was told before. An unknown outcome may yet become known. */
  boolean markTold(StoredRequest request) {
    return create(
        request.id(),
        request.state() == ApprovalRequest.State.UNKNOWN ? "told-unknown" : "told",
        Json.object());
  }

  void remove(String id) {
    RECORDS.forEach(
        record ->
            access(
                () -> {
                  store.delete(groupOf(id), nameOf(id, record));
                  return true;
                }));
    unencoded.remove(id);
  }

  private void removeIf(Predicate<StoredRequest> unwanted) {
    for (String group : groups()) {
      ids(group, access(() -> store.names(group)))
          .flatMap(id -> find(id).stream())
          .filter(unwanted)
          .forEach(request -> remove(request.id()));
    }
  }

  void removeAllOf(ChatMemoryId conversation) {
    removeIf(request -> request.conversation().equals(Optional.of(conversation)));
  }

  void removeOld() {
    Instant oldest = now().minus(KEPT);
    removeIf(request -> request.expiresAt().isBefore(oldest));
  }
}
