package dev.langchain4j.sandbox.kubernetes;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.ExecHost;
import dev.langchain4j.sandbox.spi.supervisor.Supervisor;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One sandbox's pod, as this instance reaches it. */
final class SandboxPod implements ExecHost {
  private static final Logger log = LoggerFactory.getLogger(SandboxPod.class);

  private final Cluster cluster;
  private final PodOptions options;
  private final Pod pod;
  private final String name;
  private volatile @Nullable Pod lastSeen;
  private volatile boolean deleted;
  private volatile boolean failedToStart;

  SandboxPod(Cluster cluster, PodOptions options, Pod pod) {
    this.cluster = cluster;
    this.options = options;
    this.pod = pod;
    this.name = pod.getMetadata().getName();
  }

  Supervisor attach(EnvironmentRequest request) {
    Duration total = request.startTimeout();
    Duration scheduling = Objects.requireNonNullElse(options.schedulingTimeout(), total);
    return attach(request, new PodStart.Timeouts(total, scheduling, () -> false));
  }

  Supervisor attach(EnvironmentRequest request, PodStart.Timeouts timeouts) {
    Optional<SandboxException> failure =
        new PodStart(cluster, timeouts, options.pullRetryTimeout()).await(pod);
    if (failure.isPresent()) {
      failedToStart = true;
      throw failure.get();
    }
    try {
      return Supervisor.builder(request, name)
          .workspace("/workspace", List.of(PodTemplate.WRITABLE_MNT + "/data"))
          .denySockets(!options.networkPolicyEnforced())
          .ownUser(options.userId() == null)
          .attach(this, options.reconnectTimeout());
    } catch (SandboxException e) {
      throw Optional.ofNullable(lastSeen).flatMap(PodState::startFailure).orElse(e);
    }
  }

  /** Whether the wait for it to run was given up, so that it holds nobody's work. */
  boolean failedToStart() {
    return failedToStart;
  }

  boolean isDeleted() {
    return deleted;
  }

  @Override
  public Input exec(List<String> arguments, Output output) {
    List<String> command =
        Stream.concat(Stream.of(PodTemplate.PYTHON), arguments.stream()).toList();
    return ExecStream.open(cluster, name, command, output, options.reconnectTimeout().dividedBy(2));
  }

  @Override
  public Optional<String> endCause() {
    try {
      Optional<Pod> now = cluster.get(name);
      lastSeen = now.orElse(null);
      return now.isEmpty() ? Optional.of(PodState.DELETED) : PodState.endCause(now.get());
    } catch (SandboxException e) {
      log.debug("The state of the pod {} is not known", name, e);
      return Optional.empty();
    }
  }

  @Override
  public void bind(EnvironmentRequest request) {
    // The assignment comes last: once others can find the pod, nothing here may fail and end it.
    cluster.relabel(name, request);
    if (request.shareable()
        && !new PodAssignments(cluster).assign(request.digest().orElseThrow(), pod)) {
      throw new SandboxException(Reason.BUSY, "The conversation has a pod already");
    }
  }

  @Override
  public void destroy() {
    if (deleted) {
      return;
    }
    // A thread that was interrupted must still leave nothing behind.
    boolean interrupted = Thread.interrupted();
    try {
      cluster.delete(name);
      deleted = true;
    } catch (SandboxException e) {
      log.warn("The pod {} is left to end itself and be swept: {}", name, e.getMessage());
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
