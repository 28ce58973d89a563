package dev.langchain4j.sandbox.agentcore;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Resources;
import dev.langchain4j.sandbox.internal.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.bedrockagentcore.model.CodeInterpreterResult;
import software.amazon.awssdk.services.bedrockagentcore.model.ContentBlock;
import software.amazon.awssdk.services.bedrockagentcore.model.GetCodeInterpreterSessionResponse;
import software.amazon.awssdk.services.bedrockagentcore.model.InputContentBlock;
import software.amazon.awssdk.services.bedrockagentcore.model.ProgrammingLanguage;
import software.amazon.awssdk.services.bedrockagentcore.model.ToolArguments;
import software.amazon.awssdk.services.bedrockagentcore.model.ToolName;

/** One session's tools, and whether it has ended. A call on an ended one throws a loss. */
final class Session {
  private static final Logger log = LoggerFactory.getLogger(Session.class);

  /** Where the keeper and its files are, relative to the session's working directory. */
  static final String FOLDER = ".lc4j";

  private static final String KNOCK = Resources.text(Session.class, "knock.py");

  final String id;

  /** Completes with the cause, as a phrase for the model. */
  final CompletableFuture<String> ended = new CompletableFuture<>();

  private final Service service;

  private interface Invocation {
    List<CodeInterpreterResult> run() throws ServiceFault;
  }

  Session(Service service, String id) {
    this.service = service;
    this.id = id;
  }

  /** Asks the keeper, after waiting this long for there to be one. Safe to repeat. */
  JsonNode knock(JsonNode request, int patienceSeconds) throws ServiceFault {
    // The request is ASCII, so its JSON string is a Python string too.
    String code =
        "%s\nknock('%s', %s, %s)\n"
            .formatted(KNOCK, FOLDER, TextNode.valueOf(request.toString()), patienceSeconds);
    List<CodeInterpreterResult> results =
        invoke(
            ToolName.EXECUTE_CODE,
            ToolArguments.builder().language(ProgrammingLanguage.PYTHON).code(code).build());
    check(results, "run Python");
    try {
      return Json.MAPPER.readTree(
          results.stream().map(Results::stdout).collect(Collectors.joining()));
    } catch (JsonProcessingException e) {
      throw broken("an answer is not JSON");
    }
  }

  /** Writes files into {@link #FOLDER}. */
  void write(Map<String, byte[]> files) throws ServiceFault {
    List<InputContentBlock> content =
        files.entrySet().stream()
            .map(
                file ->
                    InputContentBlock.builder()
                        .path(FOLDER + "/" + file.getKey())
                        .blob(SdkBytes.fromByteArrayUnsafe(file.getValue()))
                        .build())
            .toList();
    check(
        invoke(ToolName.WRITE_FILES, ToolArguments.builder().content(content).build()),
        "write a file");
  }

  /** Reads an ASCII file from {@link #FOLDER}, which the service may send as text or as bytes. */
  String read(String name) throws ServiceFault {
    List<CodeInterpreterResult> results =
        invoke(ToolName.READ_FILES, ToolArguments.builder().paths(FOLDER + "/" + name).build());
    check(results, "read a file");
    return results.stream()
        .flatMap(result -> result.content().stream())
        .map(ContentBlock::resource)
        .filter(
            resource -> resource != null && (resource.text() != null || resource.blob() != null))
        .map(
            resource ->
                resource.text() != null
                    ? resource.text()
                    : new String(resource.blob().asByteArrayUnsafe(), UTF_8))
        .findFirst()
        .orElseThrow(() -> broken("a file came with no content"));
  }

  /** Calls a tool that is safe to repeat. */
  List<CodeInterpreterResult> invoke(ToolName tool, ToolArguments arguments) throws ServiceFault {
    return whileLive(() -> service.invoke(id, tool, arguments));
  }

  List<CodeInterpreterResult> runOnce(ToolArguments code, Duration timeout) throws ServiceFault {
    return whileLive(() -> service.runOnce(id, code, timeout));
  }

  /** The service does not say which error an ended session gives, so its status decides. */
  private List<CodeInterpreterResult> whileLive(Invocation invocation) throws ServiceFault {
    if (ended.isDone()) {
      throw Failures.lost(ended.join());
    }
    try {
      return invocation.run();
    } catch (ServiceFault fault) {
      if (!fault.isThrottling() && !fault.isTimeout()) {
        failIfEnded();
      }
      throw fault;
    }
  }

  private void failIfEnded() {
    try {
      Optional<GetCodeInterpreterSessionResponse> session = service.get(id);
      if (session.filter(Service::isLive).isEmpty()) {
        throw lost(
            session.filter(Session::hasExpired).isPresent()
                ? "it reached its lifetime"
                : "its AgentCore session ended");
      }
    } catch (ServiceFault e) {
      log.debug("The status of the session {} is unknown", id, e);
    }
  }

  private static boolean hasExpired(GetCodeInterpreterSessionResponse session) {
    Integer seconds = session.sessionTimeoutSeconds();
    return seconds != null && session.createdAt().plusSeconds(seconds).isBefore(Instant.now());
  }

  void stop() {
    try {
      service.stop(id);
    } catch (ServiceFault e) {
      throw e.toException();
    }
  }

  static void check(List<CodeInterpreterResult> results, String action) {
    for (CodeInterpreterResult result : results) {
      if (Results.isError(result)) {
        throw new SandboxException(
            Reason.IO,
            "AgentCore could not " + action + ": " + Text.line(Results.text(result), 500));
      }
    }
  }

  /** Throws the loss if the keeper's answer says that the supervisor has ended. */
  void checkKeeper(JsonNode answer) {
    String cause = answer.has("absent") ? "died" : answer.path("ended").asText();
    switch (cause) {
      case "" -> {}
      case "idle" -> throw lost("it was idle for too long");
      case "lifetime" -> throw lost("it reached its lifetime");
      default -> throw lost("its process ended");
    }
  }

  SandboxException broken(String fault) {
    return lost("it broke the protocol: " + fault);
  }

  SandboxException lost(String cause) {
    ended.complete(cause);
    return Failures.lost(ended.join());
  }
}
