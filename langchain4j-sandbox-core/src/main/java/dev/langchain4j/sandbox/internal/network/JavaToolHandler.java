package dev.langchain4j.sandbox.internal.network;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.internal.telemetry.Attribution;

/** The Java tools that one cell may call. */
public interface JavaToolHandler {
  /** The most that a call's arguments may take, as JSON. */
  int MAX_REQUEST_BYTES = 1 << 20;

  /** The cell is about to run. Called on its thread, within its span. */
  void begin(Attribution cell);

  /**
   * Answers an untrusted request, as docs/protocol.md describes. It may block, and never throws.
   */
  byte[] answer(JsonNode request);

  /** The cell has ended: interrupts the calls that still run, and refuses later ones. */
  void end();
}
