package dev.langchain4j.sandbox.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;

/**
 * How a journal marks what a bound has cut, for its reader and for the store that is in memory.
 * docs/stored-formats.md describes the records.
 */
public final class JournalFormat {
  /** Only a record that uses what this version added has it. The others stay at version 1. */
  public static final int NEWEST_VERSION = 2;

  /** The kind of record that holds a script which charts share. It is no entry. */
  public static final String SCRIPT = "SCRIPT";

  /** The field of a cell whose outputs were dropped. */
  public static final String OUTPUTS_CUT = "outputsCut";

  private JournalFormat() {}

  /**
   * A record that stands for others. {@code detail} says which they were, and why they are gone.
   */
  public static byte[] cut(Instant at, String detail) {
    return Json.bytes(
        Json.object()
            .put("version", NEWEST_VERSION)
            .put("kind", "CUT")
            .put("subject", "")
            .put("detail", detail)
            .put("at", at.toString()));
  }

  /**
   * The record without its content or outputs, marked as such. Empty for a script, whose absence
   * the charts that need it mark.
   */
  public static Optional<byte[]> withoutContent(byte[] record) {
    JsonNode json;
    try {
      json = Json.MAPPER.readTree(record);
    } catch (IOException notJson) {
      return Optional.of(record);
    }
    if (json.path("kind").asText().equals(SCRIPT)) {
      return Optional.empty();
    }
    if (json instanceof ObjectNode fields && fields.has("content")) {
      fields.putNull("content");
    }
    if (json.path("cell") instanceof ObjectNode cell && !cell.path("outputs").isEmpty()) {
      cell.put(OUTPUTS_CUT, true).remove("outputs");
      ((ObjectNode) json).put("version", NEWEST_VERSION);
    }
    return Optional.of(Json.bytes(json));
  }
}
