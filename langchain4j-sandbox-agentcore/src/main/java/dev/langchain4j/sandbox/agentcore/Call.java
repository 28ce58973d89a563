package dev.langchain4j.sandbox.agentcore;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Json;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;

/**
 * The frames of one task or file request, to and from the keeper. Each exchange is numbered and
 * says how much has arrived, so repeating one neither sends nor loses anything twice. Not
 * thread-safe.
 */
final class Call {
  /** More than this travels as a file, for which the service documents a bound. */
  private static final int INLINE_BYTES = 32 << 10;

  private final Session session;
  private final ObjectNode fields;
  private final String id;
  private int number;
  private long offset;
  private boolean waiting;

  private Call(Session session, String id) {
    this.session = session;
    this.id = id;
    this.fields = Json.object().put("id", id);
  }

  static Call forFile(Session session, String id) {
    return new Call(session, id);
  }

  /** The patience is how long the task may wait behind other instances' tasks. */
  static Call forTask(Session session, String id, Duration patience) {
    Call call = new Call(session, id);
    call.fields.put("patience", patience.toMillis() / 1000.0);
    return call;
  }

  /**
   * Sends frames, and returns what the supervisor has answered once the call has ended, a batch is
   * full or the wait is over. After a fault, the next exchange must send the same frames.
   */
  byte[] exchange(byte[] frames, Duration wait) throws ServiceFault {
    ObjectNode request =
        fields
            .deepCopy()
            .put("number", number)
            .put("offset", offset)
            .put("wait", wait.toMillis() / 1000.0);
    if (frames.length > INLINE_BYTES) {
      session.write(Map.of(id + ".bin", frames));
    } else {
      request.put("data", Base64.getEncoder().encodeToString(frames));
    }
    JsonNode answer = session.knock(request, 0);
    session.checkKeeper(answer);
    if (answer.has("forsaken")) {
      throw new SandboxException(Reason.IO, "The sandbox dropped a request that had stalled");
    }
    byte[] received =
        decode(
            session,
            answer.has("inFile") ? session.read(id + ".txt") : answer.path("data").asText());
    number++;
    offset += received.length;
    waiting = answer.path("waiting").asBoolean();
    return received;
  }

  static byte[] decode(Session session, String base64) {
    try {
      return Base64.getDecoder().decode(base64.strip());
    } catch (IllegalArgumentException e) {
      throw session.broken("an answer is not Base64");
    }
  }

  /** Whether the task is still behind another instance's. */
  boolean isWaiting() {
    return waiting;
  }
}
