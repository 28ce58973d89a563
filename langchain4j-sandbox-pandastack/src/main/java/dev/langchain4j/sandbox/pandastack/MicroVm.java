package dev.langchain4j.sandbox.pandastack;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.spi.ExecHost;
import dev.langchain4j.sandbox.spi.MachineHost;
import dev.langchain4j.sandbox.spi.supervisor.Machine;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One microVM, as the library reaches it. */
record MicroVm(Api api, String id, Duration reconnectTimeout) implements MachineHost {
  private static final Logger log = LoggerFactory.getLogger(MicroVm.class);
  private static final String REMOVED = "the service removed its virtual machine";

  Machine machine() {
    return Machine.of(this, id, reconnectTimeout);
  }

  /** As {@link Machine#retire}, and also true if another instance has just deleted it. */
  boolean retire() {
    try {
      return machine().retire();
    } catch (SandboxException e) {
      if (e.reason() == Reason.LOST) {
        return true;
      }
      throw e;
    }
  }

  @Override
  public Result run(String command) {
    JsonNode result =
        api.exec(id, command)
            .orElseThrow(() -> new SandboxException(Reason.LOST, id + " is gone: " + REMOVED));
    return new Result(
        result.path("exit_code").asInt(-1),
        result.path("stdout").asText(),
        result.path("stderr").asText());
  }

  @Override
  public ExecHost.Input openTerminal(Output output) {
    return Terminal.open(api, id, output, reconnectTimeout.dividedBy(2));
  }

  @Override
  public Optional<String> endCause() {
    try {
      Optional<JsonNode> row = api.get(id);
      return row.isEmpty()
          ? Optional.of(REMOVED)
          : row.filter(MicroVmInfo::hasStopped).map(stopped -> "its virtual machine stopped");
    } catch (SandboxException e) {
      log.debug("The state of the microVM {} is not known", id, e);
      return Optional.empty();
    }
  }

  @Override
  public void destroy() {
    // A thread that was interrupted must still leave nothing behind.
    boolean interrupted = Thread.interrupted();
    try {
      api.delete(id);
    } catch (SandboxException e) {
      log.warn("The microVM {} is left to the sweep and its TTL: {}", id, e.getMessage());
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
