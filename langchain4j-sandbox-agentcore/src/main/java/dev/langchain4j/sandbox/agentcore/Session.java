package dev.langchain4j.sandbox.agentcore;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.bedrockagentcore.model.CodeInterpreterResult;
import software.amazon.awssdk.services.bedrockagentcore.model.ContentBlock;
import software.amazon.awssdk.services.bedrockagentcore.model.GetCodeInterpreterSessionResponse;
import software.amazon.awssdk.services.bedrockagentcore.model.InputContentBlock;
import software.amazon.awssdk.services.bedrockagentcore.model.ToolArguments;
import software.amazon.awssdk.services.bedrockagentcore.model.ToolName;

/** One session's tools, and whether it has ended. */
final class Session {
  private static final Logger log = LoggerFactory.getLogger(Session.class);

  final AgentCoreClient client;
  final String id;

  /** Why a call found the sandbox gone. Whoever made the call then ends the environment. */
  volatile Optional<String> endCause = Optional.empty();

  Session(AgentCoreClient client, String id) {
    this.client = client;
    this.id = id;
  }

  /** The path is relative to the session's working directory. */
  void write(String path, byte[] bytes) throws ServiceFault {
    InputContentBlock content =
        InputContentBlock.builder().path(path).blob(SdkBytes.fromByteArrayUnsafe(bytes)).build();
    run("write a file", ToolName.WRITE_FILES, ToolArguments.builder().content(content).build());
  }

  /** Reads an ASCII file, which the service may send as text or as bytes. */
  String read(String path) throws ServiceFault {
    return run("read a file", ToolName.READ_FILES, ToolArguments.builder().paths(path).build())
        .stream()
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

  /** As {@link #invoke}, and throws if the tool reports an error. */
  List<CodeInterpreterResult> run(String action, ToolName tool, ToolArguments arguments)
      throws ServiceFault {
    List<CodeInterpreterResult> results = invoke(tool, arguments);
    for (CodeInterpreterResult result : results) {
      if (Results.isError(result)) {
        throw new SandboxException(
            Reason.IO,
            "AgentCore could not " + action + ": " + Messages.bounded(Results.text(result), 500));
      }
    }
    return results;
  }

  /** Calls a tool that is safe to repeat. */
  List<CodeInterpreterResult> invoke(ToolName tool, ToolArguments arguments) throws ServiceFault {
    try {
      return client.invoke(id, tool, arguments);
    } catch (ServiceFault fault) {
      if (!fault.isOverload()) {
        failIfEnded();
      }
      throw fault;
    }
  }

  /** The service does not say which error an ended session gives, so its status decides. */
  private void failIfEnded() {
    Optional<GetCodeInterpreterSessionResponse> session;
    try {
      session = client.get(id);
    } catch (SandboxException e) {
      log.debug("The status of the session {} is unknown", id, e);
      return;
    }
    if (session.filter(AgentCoreClient::isLive).isEmpty()) {
      boolean expired = session.filter(Session::hasExpired).isPresent();
      throw lost(expired ? "it reached its lifetime" : "its AgentCore session ended");
    }
  }

  private static boolean hasExpired(GetCodeInterpreterSessionResponse session) {
    Integer seconds = session.sessionTimeoutSeconds();
    return seconds != null && session.createdAt().plusSeconds(seconds).isBefore(Instant.now());
  }

  SandboxException broken(String fault) {
    return lost("it broke the protocol: " + fault);
  }

  SandboxException lost(String cause) {
    endCause = Optional.of(cause);
    return new SandboxException(
        Reason.LOST, "The sandbox is gone, with its variables and files: " + cause);
  }
}
