package dev.langchain4j.sandbox.internal.tools;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.internal.Json;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * An approval request as read from its records.
 *
 * @param verdict why it was denied, or why it could not run; otherwise empty
 */
record StoredRequest(
    String id,
    JsonNode json,
    Supplier<Optional<ChatMemoryId>> owner,
    ApprovalRequest.State state,
    String verdict,
    Optional<Execution> execution)
    implements ApprovalRequest {
  @Override
  public Optional<ChatMemoryId> conversation() {
    return owner.get();
  }

  @Override
  public UUID invocationId() {
    return UUID.fromString(json.path("invocationId").asText());
  }

  @Override
  public String tool() {
    return json.path("tool").asText();
  }

  @Override
  public Language language() {
    return Language.valueOf(json.path("language").asText());
  }

  @Override
  public String code() {
    return json.path("code").asText();
  }

  @Override
  public Map<String, String> metadata() {
    return Json.stringMap(json.path("metadata"));
  }

  @Override
  public Instant requestedAt() {
    return Instant.parse(json.path("requestedAt").asText());
  }

  @Override
  public Instant expiresAt() {
    return Instant.parse(json.path("expiresAt").asText());
  }

  /** Whether it is yet to be decided, or to finish running here. */
  boolean isOpen() {
    return state == State.PENDING || state == State.RUNNING;
  }

  Cell cell() {
    return Cell.of(language(), code());
  }

  @Override
  public String toString() {
    return "ApprovalRequest[" + tool() + ", " + state + "]";
  }
}
