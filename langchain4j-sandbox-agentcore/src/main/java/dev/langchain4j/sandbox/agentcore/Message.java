package dev.langchain4j.sandbox.agentcore;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.internal.Json;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** One frame of the supervisor's protocol. */
final class Message {
  final JsonNode header;
  final byte[] body;

  Message(JsonNode header, byte[] body) {
    this.header = header;
    this.body = body;
  }

  Message(JsonNode header) {
    this(header, new byte[0]);
  }

  static ObjectNode header(String type, String id) {
    return Json.object().put("type", type).put("id", id);
  }

  static Message read(InputStream stream, int mostBytes) throws IOException {
    DataInputStream in = new DataInputStream(stream);
    int headerBytes = in.readInt();
    int bodyBytes = in.readInt();
    if (headerBytes < 0 || bodyBytes < 0 || (long) headerBytes + bodyBytes > mostBytes) {
      throw new ProtocolException("a frame is over its bound");
    }
    byte[] header = new byte[headerBytes];
    byte[] body = new byte[bodyBytes];
    in.readFully(header);
    in.readFully(body);
    return new Message(Json.MAPPER.readTree(header), body);
  }

  String type() {
    return header.path("type").asText();
  }

  byte[] bytes() {
    byte[] json = Json.bytes(header);
    return ByteBuffer.allocate(8 + json.length + body.length)
        .putInt(json.length)
        .putInt(body.length)
        .put(json)
        .put(body)
        .array();
  }
}
