package dev.langchain4j.sandbox.agentcore;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.spi.PollingHost;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import software.amazon.awssdk.services.bedrockagentcore.model.CodeInterpreterResult;
import software.amazon.awssdk.services.bedrockagentcore.model.ProgrammingLanguage;
import software.amazon.awssdk.services.bedrockagentcore.model.ToolArguments;
import software.amazon.awssdk.services.bedrockagentcore.model.ToolName;

/** Reaches the supervisor's socket in a session, by running bridge.py in the service's kernel. */
final class SessionHost implements PollingHost {
  /** Relative to the session's working directory, as all paths here are. */
  static final String FOLDER = ".lc4j/";

  static final String SOCKET = FOLDER + "supervisor";

  /** More than this travels as a file, for which the service documents a bound. */
  private static final int INLINE_BYTES = 32 << 10;

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String BRIDGE = readBridge();

  private final Session session;
  private final String filePrefix = FOLDER + UUID.randomUUID() + "-";
  private long exchanges;

  SessionHost(Session session) {
    this.session = session;
  }

  private static String readBridge() {
    try (InputStream in = SessionHost.class.getResourceAsStream("bridge.py")) {
      return new String(Objects.requireNonNull(in, "bridge.py").readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The answer of {@code status} in bridge.py. */
  JsonNode status(int waitSeconds) throws ServiceFault {
    return runBridge("status('%s', %s)".formatted(SOCKET, waitSeconds));
  }

  @Override
  public byte[] exchange(byte[] request) throws IOException {
    String previousStem = filePrefix + exchanges;
    String stem = filePrefix + ++exchanges;
    String inline =
        request.length > INLINE_BYTES ? "" : Base64.getEncoder().encodeToString(request);
    boolean delivered = false;
    try {
      if (inline.isEmpty()) {
        session.write(stem + ".bin", request);
      }
      JsonNode answer =
          runBridge(
              "exchange('%s', '%s', '%s', '%s')".formatted(SOCKET, stem, previousStem, inline));
      delivered = true;
      if (answer.has("died")) {
        throw session.lost("its process ended");
      }
      String data =
          answer.has("inFile") ? session.read(stem + ".txt") : answer.path("data").asText();
      return Base64.getDecoder().decode(data.strip());
    } catch (ServiceFault fault) {
      SandboxException failure = fault.toException();
      if (delivered || fault.mayHaveRun) {
        throw new IOException(failure.getMessage(), failure);
      }
      throw failure;
    } catch (SandboxException e) {
      throw new IOException(e.getMessage(), e);
    } catch (IllegalArgumentException e) {
      throw new IOException(session.broken("an answer is not Base64"));
    }
  }

  private JsonNode runBridge(String call) throws ServiceFault {
    ToolArguments code =
        ToolArguments.builder().language(ProgrammingLanguage.PYTHON).code(BRIDGE + call).build();
    List<CodeInterpreterResult> results = session.run("run Python", ToolName.EXECUTE_CODE, code);
    try {
      return JSON.readTree(results.stream().map(Results::stdout).collect(Collectors.joining()));
    } catch (JsonProcessingException e) {
      throw session.broken("an answer is not JSON");
    }
  }

  @Override
  public Duration pollDelay() {
    return session.client.nextPollDelay();
  }

  @Override
  public Optional<String> endCause() {
    return session.endCause;
  }

  @Override
  public void destroy() {
    session.client.stop(session.id);
  }
}
