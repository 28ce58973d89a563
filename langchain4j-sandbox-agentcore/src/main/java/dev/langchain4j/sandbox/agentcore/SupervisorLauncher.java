package dev.langchain4j.sandbox.agentcore;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.supervisor.Supervisor;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import software.amazon.awssdk.services.bedrockagentcore.model.CodeInterpreterResult;
import software.amazon.awssdk.services.bedrockagentcore.model.TaskStatus;
import software.amazon.awssdk.services.bedrockagentcore.model.ToolArguments;
import software.amazon.awssdk.services.bedrockagentcore.model.ToolName;
import software.amazon.awssdk.services.bedrockagentcore.model.ToolResultStructuredContent;

/**
 * Connects to a session's supervisor, and starts it as a background command if there is none.
 *
 * <p>The service cannot stop a call, promises no shell state, and runs JavaScript with no access to
 * files. So every cell runs under the library's supervisor, and each call to the service is a short
 * exchange with it. That gives time limits and interrupts that keep the variables, and calls that
 * are safe to repeat.
 */
record SupervisorLauncher(Session session, SessionHost host) {
  /** These paths come from the session, and go into a command line. */
  private static final Pattern PLAIN_PATH = Pattern.compile("/[\\w ./+@~-]{1,1000}");

  SupervisorLauncher(Session session) {
    this(session, new SessionHost(session));
  }

  boolean hasEnded() throws ServiceFault {
    return is("ended", host.status(0));
  }

  private static boolean is(String state, JsonNode status) {
    return status.path("state").asText().equals(state);
  }

  Supervisor connect(EnvironmentRequest request, boolean networkOpen) {
    long deadline = System.nanoTime() + request.startTimeout().toNanos();
    JsonNode status;
    try {
      status = host.status(0);
      if (is("absent", status)) {
        String task = launch(path(status.path("home")), path(status.path("python")));
        status = awaitSupervisor(task, deadline);
      }
    } catch (ServiceFault e) {
      throw e.toException();
    }
    if (is("older", status)) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "An older version of this library runs the session %s. Evict its conversation, or wait until it idles out"
              .formatted(session.id));
    }
    if (!is("running", status)) {
      throw session.lost("its process ended");
    }
    return Supervisor.builder(request, session.id)
        .unconfined(path(status.path("home")) + "/lc4j-sandbox")
        .networkOpen(networkOpen)
        .poll(host);
  }

  private String path(JsonNode path) {
    if (!PLAIN_PATH.matcher(path.asText()).matches()) {
      throw session.broken("it named a folder or a program oddly");
    }
    return path.asText();
  }

  /** Returns the background command's id, or an empty text if the service gave none. */
  private String launch(String home, String python) throws ServiceFault {
    String stdin = SessionHost.FOLDER + UUID.randomUUID() + ".bin";
    session.write(stdin, Supervisor.pollingStdin());
    String command =
        Supervisor.pollingCommand(python, SessionHost.SOCKET).stream()
            .map(word -> "'" + word.replace("'", "'\\''") + "'")
            .collect(Collectors.joining(" ", "", " < '" + home + "/" + stdin + "'"));
    ToolArguments arguments = ToolArguments.builder().command(command).build();
    return session
        .run("start a background command", ToolName.START_COMMAND_EXECUTION, arguments)
        .stream()
        .map(Results::structured)
        .map(ToolResultStructuredContent::taskId)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse("");
  }

  private JsonNode awaitSupervisor(String task, long deadline) throws ServiceFault {
    do {
      JsonNode status = host.status(2);
      if (!is("absent", status)) {
        return status;
      }
      if (!task.isEmpty()) {
        session
            .invoke(ToolName.GET_TASK, ToolArguments.builder().taskId(task).build())
            .forEach(SupervisorLauncher::failIfFailed);
      }
    } while (deadline - System.nanoTime() > 0);
    throw new SandboxException(
        Reason.START_FAILED, "The sandbox did not start in its session within the startTimeout");
  }

  private static void failIfFailed(CodeInterpreterResult task) {
    ToolResultStructuredContent state = Results.structured(task);
    if (state.taskStatus() == TaskStatus.FAILED || Results.isError(task)) {
      throw new SandboxException(
          Reason.START_FAILED,
          "The sandbox did not start in its session. Its output:\n"
              + Messages.bounded(Objects.toString(state.stderr(), ""), 4000));
    }
  }
}
