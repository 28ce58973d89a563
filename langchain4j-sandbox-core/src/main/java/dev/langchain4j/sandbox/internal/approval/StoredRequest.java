package dev.langchain4j.sandbox.internal.approval;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.text.ModelText;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * An approval request as read from its records.
 *
 * @param verdict why it was denied; otherwise empty
 */
record StoredRequest(
    String id,
    JsonNode json,
    Supplier<Optional<ChatMemoryId>> owner,
    ApprovalRequest.State state,
    String verdict,
    Optional<Execution> execution)
    implements ApprovalRequest {
  private static final int MAX_RESULT_CHARACTERS = 2000;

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

  /** Parses the fields now, so that a damaged one throws here and not in a caller's listing. */
  StoredRequest checked() {
    List<Object> unused = List.of(invocationId(), language(), requestedAt(), expiresAt(), scope());
    return this;
  }

  /** Whether it is yet to be decided, or to finish running here. */
  boolean isOpen() {
    return state == State.PENDING || state == State.RUNNING;
  }

  SandboxKey.Scope scope() {
    return SandboxKey.Scope.valueOf(json.path("scope").asText());
  }

  String agent() {
    return json.path("agent").asText();
  }

  /** What became of it, once it is no longer open. */
  Note fate() {
    return switch (state) {
      case DENIED -> NoteKind.WAS_DENIED.with(verdict);
      case EXPIRED -> NoteKind.WAS_EXPIRED.with();
      case DONE ->
          execution
              .map(
                  done ->
                      ModelText.of(
                          done, List.of(), MAX_RESULT_CHARACTERS, whole -> Optional.empty()))
              .map(text -> NoteKind.WAS_RUN.with(new Note.Worded(text)))
              .orElse(NoteKind.WAS_NOT_FINISHED.with());
      default -> NoteKind.WAS_APPROVED_ONLY.with();
    };
  }

  @Override
  public String toString() {
    return "ApprovalRequest[" + tool() + ", " + state + "]";
  }
}
