package dev.langchain4j.sandbox.agentcore;

import static dev.langchain4j.sandbox.agentcore.TestService.INTERPRETER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.bedrockagentcore.BedrockAgentCoreAsyncClient;
import software.amazon.awssdk.services.bedrockagentcore.model.InputContentBlock;
import software.amazon.awssdk.services.bedrockagentcore.model.InvokeCodeInterpreterResponseHandler;
import software.amazon.awssdk.services.bedrockagentcore.model.ListCodeInterpreterSessionsRequest;
import software.amazon.awssdk.services.bedrockagentcore.model.ServiceQuotaExceededException;
import software.amazon.awssdk.services.bedrockagentcore.model.StartCodeInterpreterSessionRequest;
import software.amazon.awssdk.services.bedrockagentcore.model.ToolArguments;
import software.amazon.awssdk.services.bedrockagentcore.model.ValidationException;

/** Shows, with AWS's own client, that the test server refuses what AWS says that it refuses. */
class TestServiceIT {
  private static final String TOKEN = "t".repeat(33);

  @RegisterExtension static final RunningService running = new RunningService();

  private static BedrockAgentCoreAsyncClient client;

  @BeforeAll
  static void connect() {
    client =
        BedrockAgentCoreAsyncClient.builder()
            .endpointOverride(running.service.endpoint())
            .region(Region.of(TestService.REGION))
            .credentialsProvider(TestService.CREDENTIALS)
            .overrideConfiguration(config -> config.retryStrategy(AwsRetryStrategy.doNotRetry()))
            .build();
  }

  @AfterAll
  static void disconnect() {
    if (client != null) {
      client.close();
    }
  }

  private static String start(Consumer<StartCodeInterpreterSessionRequest.Builder> fields) {
    return client
        .startCodeInterpreterSession(
            fields.andThen(request -> request.codeInterpreterIdentifier(INTERPRETER)))
        .join()
        .sessionId();
  }

  private static void stop(String session, String token) {
    client
        .stopCodeInterpreterSession(
            request ->
                request
                    .codeInterpreterIdentifier(INTERPRETER)
                    .sessionId(session)
                    .clientToken(token))
        .join();
  }

  private static void list(Consumer<ListCodeInterpreterSessionsRequest.Builder> fields) {
    client
        .listCodeInterpreterSessions(
            fields.andThen(request -> request.codeInterpreterIdentifier(INTERPRETER)))
        .join();
  }

  private static void invoke(String session, String tool, Consumer<ToolArguments.Builder> fields) {
    client
        .invokeCodeInterpreter(
            request ->
                request
                    .codeInterpreterIdentifier(INTERPRETER)
                    .sessionId(session)
                    .name(tool)
                    .arguments(fields),
            InvokeCodeInterpreterResponseHandler.builder().subscriber(event -> {}).build())
        .join();
  }

  private static void assertInvalid(String words, ThrowingCallable call) {
    assertThatThrownBy(call)
        .cause()
        .isInstanceOf(ValidationException.class)
        .hasMessageContaining(words);
  }

  @Test
  void should_refuse_fields_outside_the_models_bounds() {
    assertInvalid("name", () -> start(request -> request.name("n".repeat(101))));
    assertInvalid("sessionTimeout", () -> start(request -> request.sessionTimeoutSeconds(59)));
    assertInvalid("sessionTimeout", () -> start(request -> request.sessionTimeoutSeconds(28_801)));
    assertInvalid("clientToken", () -> start(request -> request.clientToken("short")));
    assertInvalid("clientToken", () -> stop(start(request -> {}), "short"));
    assertInvalid("sessionId", () -> stop("with-dash", TOKEN));
    assertInvalid("maxResults", () -> list(request -> request.maxResults(101)));
    assertInvalid("status", () -> list(request -> request.status("ACTIVE")));
    assertInvalid("nextToken", () -> list(request -> request.nextToken("made up")));
  }

  @Test
  void should_refuse_what_a_session_cannot_do() {
    String session = start(request -> {});
    InputContentBlock outside = InputContentBlock.builder().path("/file").text("").build();

    assertInvalid("lacks the tool", () -> invoke(session, "runCode", tool -> {}));
    assertInvalid(
        "only Python", () -> invoke(session, "executeCode", tool -> tool.language("nodejs")));
    assertInvalid("traversal", () -> invoke(session, "writeFiles", tool -> tool.content(outside)));
    assertInvalid("traversal", () -> invoke(session, "readFiles", tool -> tool.paths("../file")));
    stop(session, "u".repeat(33));
    assertInvalid("is not active", () -> invoke(session, "readFiles", tool -> tool.paths("file")));
  }

  @Test
  void should_take_a_repeated_token_for_the_same_request() {
    String session = start(request -> request.clientToken(TOKEN));

    assertThat(start(request -> request.clientToken(TOKEN))).isEqualTo(session);
    stop(session, TOKEN);
    stop(session, TOKEN);
    assertThatThrownBy(() -> stop(session, "v".repeat(33))).hasMessageContaining("ended already");
  }

  @Test
  void should_refuse_a_session_over_the_accounts_quota() {
    List<ServedSession> others =
        IntStream.range(0, Quotas.SESSIONS).mapToObj(i -> running.service.add("a", 900)).toList();
    try {
      assertThatThrownBy(() -> start(request -> {}))
          .hasCauseInstanceOf(ServiceQuotaExceededException.class);
    } finally {
      others.forEach(ServedSession::terminate);
    }
  }

  @Test
  void should_throttle_each_operation_by_itself() {
    Quotas quotas = new Quotas();

    assertThatThrownBy(() -> IntStream.range(0, 100_000).forEach(i -> quotas.takeCall("list")))
        .hasMessage("Rate exceeded");
    IntStream.range(0, 30).forEach(i -> quotas.takeCall("start"));
  }
}
