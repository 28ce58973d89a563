package dev.langchain4j.sandbox.internal.approval;

import static dev.langchain4j.sandbox.internal.approval.ApprovalRecords.access;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.approval.ApprovalRequest.State;
import dev.langchain4j.sandbox.approval.ToolCall;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.journal.ChartScripts;
import dev.langchain4j.sandbox.internal.journal.ExecutionJson;
import dev.langchain4j.sandbox.internal.registry.Deletion;
import dev.langchain4j.sandbox.internal.registry.Registry;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.store.RecordStore;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Approval requests in one store. A request is a set of records that are each written once: the
 * request, the claim that decides it, the outcome, and a mark that its conversation was told. Only
 * one caller can create the claim, and only that caller runs the code. A request that cannot be
 * read fails only a call that names it.
 */
final class ApprovalRepository {
  private static final Logger log = LoggerFactory.getLogger(ApprovalRepository.class);
  private static final Pattern ID = Pattern.compile("[0-9a-f]{40}-[0-9a-f]{32}");
  private static final Duration KEPT = Duration.ofDays(7);

  private final ApprovalRecords records;
  private final Registry registry;
  private final Set<String> running = ConcurrentHashMap.newKeySet();
  private final AtomicReference<Instant> nextCleanUp = new AtomicReference<>(Instant.MIN);

  /** Memory ids that have no stored form, by request. Only blocking requests have such ids. */
  private final Map<String, ChatMemoryId> unencoded = new ConcurrentHashMap<>();

  /** The bad requests that have been logged. */
  private final Map<String, Boolean> logged = LruMap.of(1000);

  ApprovalRepository(RecordStore store, Registry registry) {
    records = new ApprovalRecords(store, registry.config().clock);
    this.registry = registry;
  }

  /** The requests of all keys that have no digest share one group. */
  static String newId(SandboxKey key) {
    String group = Objects.requireNonNullElse(key.digest(), "0".repeat(40));
    return group + "-" + UUID.randomUUID().toString().replace("-", "");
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
    if (call.conversation().isPresent()) {
      String encoded = encode(call.conversation().get());
      json.put("conversation", encoded);
      if (encoded == null) {
        unencoded.put(id, call.conversation().get());
      }
    }
    records.create(id, "request", json);
  }

  Optional<StoredRequest> find(String id) {
    return load(id).get();
  }

  /** For listings, in which one bad request must not hide the others. */
  private Optional<StoredRequest> findIfReadable(String id) {
    Supplier<Optional<StoredRequest>> loaded = load(id);
    try {
      Optional<StoredRequest> request = loaded.get();
      request.ifPresent(StoredRequest::conversation); // Throws if the id cannot be decoded.
      return request;
    } catch (SandboxException e) {
      if (logged.put(id, true) == null) {
        log.warn("The approval request {} is passed over. {}", id, e.getMessage());
      }
      return Optional.empty();
    }
  }

  /** Throws if the store fails. What it returns throws if a record is bad. */
  private Supplier<Optional<StoredRequest>> load(String id) {
    if (!ID.matcher(Checks.notNull(id, "id")).matches()) {
      return Optional::empty;
    }
    Optional<byte[]> request = records.read(id, "request");
    Optional<byte[]> claim = request.flatMap(present -> records.read(id, "claim"));
    // Read before the outcome, which is written before this changes.
    State unfinished = isRunning(id) ? State.RUNNING : State.UNKNOWN;
    Optional<byte[]> outcome = claim.flatMap(present -> records.read(id, "outcome"));
    return () -> {
      try {
        return request
            .map(ApprovalRecords::parse)
            .filter(this::isOwn)
            .map(
                json ->
                    assemble(
                        id,
                        json,
                        claim.map(ApprovalRecords::parse),
                        outcome.map(ApprovalRecords::parse),
                        unfinished))
            .map(StoredRequest::checked);
      } catch (IllegalArgumentException | DateTimeException e) {
        throw new SandboxException(Reason.IO, "An approval record is damaged", e);
      }
    };
  }

  private boolean isOwn(JsonNode request) {
    return request.path("application").asText().equals(registry.config().applicationName());
  }

  private @Nullable String encode(ChatMemoryId conversation) {
    return registry.keys().of(SandboxKey.Scope.CONVERSATION, conversation.value(), "").encodedId();
  }

  private StoredRequest assemble(
      String id,
      JsonNode json,
      Optional<JsonNode> claim,
      Optional<JsonNode> outcome,
      State unfinished) {
    Optional<ChatMemoryId> known = Optional.ofNullable(unencoded.get(id));
    Optional<String> encoded = Optional.ofNullable(json.path("conversation").textValue());
    Supplier<Optional<ChatMemoryId>> owner =
        () -> known.or(() -> encoded.map(registry.keys()::decode).map(ChatMemoryId::of));
    String decision = claim.map(made -> made.path("decision").asText()).orElse("PENDING");
    if (!decision.equals("APPROVED")) {
      String reason = claim.map(made -> made.path("reason").asText()).orElse("");
      return new StoredRequest(id, json, owner, State.valueOf(decision), reason, Optional.empty());
    }
    Function<String, byte[]> files =
        path ->
            registry
                .conversation(
                    owner.get().orElseThrow(Failures::closed),
                    json.path("agent").asText(),
                    Map.of())
                .files()
                .read(path);
    Optional<Execution> execution =
        outcome
            .map(done -> done.get("cell"))
            .map(
                cell ->
                    access(
                        () ->
                            ExecutionJson.read(
                                cell,
                                now(),
                                owner.get().orElse(null),
                                files,
                                scriptsOf(id, json))));
    return new StoredRequest(
        id, json, owner, outcome.isPresent() ? State.DONE : unfinished, "", execution);
  }

  /** An approved cell is also in its sandbox's journal, which has the scripts of its charts. */
  private ChartScripts scriptsOf(String id, JsonNode request) {
    SandboxKey.Scope scope = SandboxKey.Scope.valueOf(request.path("scope").asText());
    return registry.chartScripts(new SandboxKey(scope, id, "", null, ApprovalRecords.groupOf(id)));
  }

  /** Returns false if this instance is running the request already. */
  boolean markRunning(String id) {
    return running.add(id);
  }

  void unmarkRunning(String id) {
    running.remove(id);
  }

  boolean isRunning(String id) {
    return running.contains(id);
  }

  /** Every group's {@link #untold(String)}. */
  Stream<StoredRequest> untold() {
    return records.groups().stream().flatMap(group -> untold(group).stream());
  }

  /** The group's requests whose conversation has not been told their end, oldest first. */
  List<StoredRequest> untold(String group) {
    List<StoredRequest> requests = new ArrayList<>();
    records.untoldIds(group).forEach(id -> findIfReadable(id).ifPresent(requests::add));
    requests.sort(Comparator.comparing(StoredRequest::requestedAt));
    return requests;
  }

  /** Decides a request. Returns false if someone else did, or it is gone. */
  boolean claim(String id, String decision, String reason) {
    if (!records.create(
        id, "claim", Json.object().put("decision", decision).put("reason", reason))) {
      return false;
    }
    if (records.read(id, "request").isEmpty()) {
      remove(id);
      return false;
    }
    return true;
  }

  void complete(StoredRequest request, Answer answer) {
    String id = request.id();
    ObjectNode json =
        answer.execution() != null
            ? Json.object().set("cell", ExecutionJson.write(answer.execution()))
            : Json.object().put("failure", requireNonNull(answer.failure()).reason().name());
    if (access(() -> scriptsOf(id, request.json()).referToStored(json.path("cell")))) {
      json.put("version", ApprovalRecords.NEWEST_VERSION);
    }
    if (records.create(id, "outcome", json) && records.read(id, "request").isEmpty()) {
      remove(id);
    }
  }

  /** Returns false if the conversation was told before. An unknown outcome may yet become known. */
  boolean markTold(StoredRequest request) {
    return records.create(
        request.id(), request.state() == State.UNKNOWN ? "told-unknown" : "told", Json.object());
  }

  void remove(String id) {
    records.remove(id);
    unencoded.remove(id);
  }

  /** It asks by a request's id and stored fields, so that it also removes what cannot be read. */
  private void removeIf(BiPredicate<String, JsonNode> unwanted) {
    for (String group : records.groups()) {
      records
          .ids(group)
          .filter(id -> unwanted.test(id, records.fieldsOf(id)))
          .forEach(this::remove);
    }
  }

  void removeAllOf(Deletion deletion) {
    // The requests of its sub-agents, and those for a shared sandbox, are in other groups.
    removeIf(
        (id, fields) ->
            deletion.coversDigest(ApprovalRecords.groupOf(id))
                || (isOwn(fields)
                    && (deletion.coversEncodedId(fields.path("conversation").asText())
                        || deletion.covers(Json.stringMap(fields.path("metadata"))))));
  }

  private static boolean expiredBefore(JsonNode request, Instant time) {
    try {
      return Instant.parse(request.path("expiresAt").asText()).isBefore(time);
    } catch (DateTimeException damaged) {
      return false;
    }
  }

  /** Removes old requests in the background, once an hour at most. */
  void removeOldNowAndThen() {
    Instant now = now();
    Instant due = requireNonNull(nextCleanUp.get());
    if (now.isAfter(due) && nextCleanUp.compareAndSet(due, now.plus(Duration.ofHours(1)))) {
      Runnable removal =
          () -> removeIf((id, fields) -> isOwn(fields) && expiredBefore(fields, now.minus(KEPT)));
      registry
          .background()
          .execute(() -> Threads.guarded("Removing old approval requests", removal));
    }
  }
}
