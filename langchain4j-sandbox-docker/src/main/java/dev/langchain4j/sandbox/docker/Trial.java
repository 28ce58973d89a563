package dev.langchain4j.sandbox.docker;

import com.github.dockerjava.api.model.Info;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.SandboxSpec.Limit;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.supervisor.Supervisor;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The container that is started once, before any sandbox. It shows which settings start on this
 * engine and image, and which of them take effect.
 */
record Trial(Engine engine, Info engineInfo, SandboxSpec spec) {
  private static final Logger log = LoggerFactory.getLogger(Trial.class);

  /** How crun and runc fail where systemd has not delegated a controller to a rootless engine. */
  private static final Pattern NO_CONTROLLER =
      Pattern.compile(
          "controller `(cpu|memory|pids)` is not available|\\b(cpu|memory|pids)\\.max\\b[^/]{0,20}: (?i:no such file|permission denied)");

  private static final Map<String, Limit> CONTROLLERS =
      Map.of("cpu", Limit.CPU, "memory", Limit.MEMORY, "pids", Limit.PROCESSES);

  /** The settings that started, and what a sandbox with them offers. */
  record Result(Lockdown lockdown, Capabilities capabilities) {}

  Result run(Lockdown lockdown) {
    try {
      return attempt(lockdown);
    } catch (SandboxException e) {
      if (Engine.status(e) == 0) {
        throw e;
      }
      return run(alternative(lockdown, e).orElseThrow(() -> e));
    }
  }

  /** Each alternative is tried once at most. */
  static Optional<Lockdown> alternative(Lockdown refused, SandboxException refusal) {
    if (refusal.reason() == Reason.BAD_IMAGE && refused.python().equals("python3")) {
      return Optional.of(refused.withPython("python"));
    }
    String cause = Engine.explain(refusal);
    Matcher missing = NO_CONTROLLER.matcher(cause);
    if (missing.find()) {
      Limit limit = CONTROLLERS.get(missing.group(missing.group(1) != null ? 1 : 2));
      if (limit != null && !refused.omitted().contains(limit)) {
        log.warn("The engine cannot limit a sandbox's {}: {}", limit, cause);
        return Optional.of(refused.without(limit));
      }
    }
    return Optional.empty();
  }

  /** The registry's start timeout is not known here, so a slow engine gets its API's timeout. */
  private EnvironmentRequest request() {
    EnvironmentRequest usual =
        EnvironmentRequest.probe(spec.toBuilder().outputBytes(TrialCell.OUTPUT_BYTES).build());
    return usual.startTimeout().compareTo(engine.apiTimeout()) >= 0
        ? usual
        : EnvironmentRequest.builder(usual.spec()).startTimeout(engine.apiTimeout()).build();
  }

  private Result attempt(Lockdown lockdown) {
    EnvironmentRequest request = request();
    SandboxContainer container = new SandboxContainer(engine, lockdown, request);
    Supervisor supervisor = container.connect();
    try {
      Confinement found = Confinement.of(supervisor.environment(), request.startTimeout());
      LockdownCheck check =
          new LockdownCheck(lockdown, spec, found, engineInfo, container::recordedSettings);
      check.requireIsolation();
      Capabilities.Builder capabilities =
          Capabilities.builder("DockerRuntime")
              .networkOpen(lockdown.options().network() != null)
              .unenforced(check.unenforced())
              .mountsDataSets(true)
              .mounts(lockdown.options().mounts().keySet());
      return new Result(lockdown, supervisor.describe(capabilities).build());
    } finally {
      supervisor.environment().destroy();
    }
  }
}
