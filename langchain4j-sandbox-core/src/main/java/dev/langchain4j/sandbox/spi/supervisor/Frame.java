package dev.langchain4j.sandbox.spi.supervisor;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.internal.Json;
import java.nio.ByteBuffer;

/** A JSON header and raw bytes, as docs/protocol.md describes them. */
final class Frame {
  static final int MAX_HEADER_BYTES = 2 << 20;
  private static final byte[] EMPTY = new byte[0];

  final JsonNode header;
  final byte[] body;

  Frame(JsonNode header, byte[] body) {
    this.header = header;
    this.body = body;
  }

  static ObjectNode header(String type, String id) {
    return Json.object().put("type", type).put("id", id);
  }

  static byte[] encode(JsonNode header) {
    return encode(header, EMPTY);
  }

  static byte[] encode(JsonNode header, byte[] body) {
    byte[] json = Json.bytes(header);
    return ByteBuffer.allocate(8 + json.length + body.length)
        .putInt(json.length)
        .putInt(body.length)
        .put(json)
        .put(body)
        .array();
  }

  String type() {
    return header.path("type").asText();
  }

  String id() {
    return header.path("id").asText();
  }
}
