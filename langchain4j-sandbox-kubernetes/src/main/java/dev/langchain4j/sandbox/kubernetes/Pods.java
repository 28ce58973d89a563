package dev.langchain4j.sandbox.kubernetes;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentInfo;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.supervisor.Supervisor;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds, makes and removes sandboxes' pods, while other replicas do the same. */
record Pods(Cluster cluster, PodOptions options, UserIds userIds) {
  /** For attaching to a conversation's running pod only to describe it or to end it. */
  private static final EnvironmentRequest BRIEF_ATTACH =
      EnvironmentRequest.builder(SandboxSpec.defaults())
          .shareable(true)
          .startTimeout(Duration.ofSeconds(5))
          .build();

  private static final Logger log = LoggerFactory.getLogger(Pods.class);
  private static final int ATTEMPTS = 5;

  /** At start-up the cluster may have to add a node, which then has to pull the image. */
  private static final Duration FIRST_NODE_TIMEOUT = Duration.ofMinutes(5);

  private static final Duration FIRST_PULL_TIMEOUT = Duration.ofMinutes(5);

  Environment acquire(EnvironmentRequest request) {
    if (!request.shareable()) {
      return start(create(request), request).environment();
    }
    String digest = request.digest().orElseThrow();
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      Optional<Pod> existing = new PodAssignments(cluster).podOf(digest);
      Optional<Environment> environment =
          existing.isPresent()
              ? attachTo(existing.get(), request)
              : createAndAssign(digest, request);
      if (environment.isPresent()) {
        return environment.get();
      }
    }
    throw new SandboxException(
        Reason.START_FAILED,
        "The conversation's pod ended or was replaced " + ATTEMPTS + " times during one start");
  }

  /** Absent if the pod turns out to have ended. Any other failure leaves it to those who use it. */
  private Optional<Environment> attachTo(Pod pod, EnvironmentRequest request) {
    SandboxPod existing = sandboxPod(pod);
    try {
      return Optional.of(existing.attach(request).environment());
    } catch (SandboxException e) {
      if (existing.isDeleted() || existing.endCause().isPresent()) {
        return Optional.empty();
      }
      if (existing.failedToStart() || e.reason() == Reason.BAD_IMAGE) {
        existing.destroy(); // Its maker may be gone, and it would block the conversation for good.
      }
      throw e;
    }
  }

  /** Absent if another replica was first. */
  private Optional<Environment> createAndAssign(String digest, EnvironmentRequest request) {
    PodAssignments assignments = new PodAssignments(cluster);
    Pod pod;
    try {
      pod = create(request);
    } catch (SandboxException e) {
      if (e.reason() == Reason.NO_CAPACITY && assignments.podOf(digest).isPresent()) {
        return Optional.empty();
      }
      throw e;
    }
    boolean assigned = false;
    try {
      assigned = assignments.assign(digest, pod);
    } finally {
      if (!assigned) {
        sandboxPod(pod).destroy();
      }
    }
    return assigned ? Optional.of(start(pod, request).environment()) : Optional.empty();
  }

  private Pod create(EnvironmentRequest request) {
    if (options.userId() != null) {
      return cluster.create(PodTemplate.of(options, request, options.userId()));
    }
    try {
      return cluster.create(PodTemplate.of(options, request, userIds.next()));
    } catch (SandboxException e) {
      if (!userIds.adoptRangeIn(String.valueOf(e.getMessage()))) {
        throw e;
      }
      return cluster.create(PodTemplate.of(options, request, userIds.next()));
    }
  }

  private Supervisor start(Pod pod, EnvironmentRequest request) {
    return start(pod, fresh -> fresh.attach(request));
  }

  private Supervisor start(Pod pod, Function<SandboxPod, Supervisor> attach) {
    SandboxPod fresh = sandboxPod(pod);
    try {
      return attach.apply(fresh);
    } catch (RuntimeException e) {
      fresh.destroy();
      throw e;
    }
  }

  private SandboxPod sandboxPod(Pod pod) {
    return new SandboxPod(cluster, options, pod);
  }

  /** Starts a pod to see what the image has. In a full cluster it asks one that runs already. */
  Capabilities describe(SandboxSpec spec, Capabilities.Builder capabilities) {
    Supervisor probe;
    try {
      probe = startProbe(spec);
    } catch (SandboxException e) {
      if (e.reason() != Reason.NO_CAPACITY) {
        throw e;
      }
      Supervisor running = sandboxPod(oldestShared().orElseThrow(() -> e)).attach(BRIEF_ATTACH);
      try {
        return running.describe(capabilities).build();
      } finally {
        running.environment().detach();
      }
    }
    try {
      return probe.describe(capabilities).build();
    } finally {
      probe.environment().destroy();
    }
  }

  private Supervisor startProbe(SandboxSpec spec) {
    Duration scheduling =
        Objects.requireNonNullElse(options.schedulingTimeout(), FIRST_NODE_TIMEOUT);
    var timeouts =
        new PodStart.Timeouts(
            scheduling.plus(FIRST_PULL_TIMEOUT), scheduling, () -> oldestShared().isPresent());
    EnvironmentRequest request =
        EnvironmentRequest.builder(EnvironmentRequest.probe(spec).spec())
            .startTimeout(FIRST_PULL_TIMEOUT)
            .build();
    return start(create(request), fresh -> fresh.attach(request, timeouts));
  }

  /** The oldest is the least likely to be still waiting for the replica that made it. */
  private Optional<Pod> oldestShared() {
    return cluster
        .list(PodRecord.SHARED + "=true", "status.phase=Running", PodState::isRunning)
        .stream()
        .min(Comparator.comparing(EnvironmentInfo::startedAt))
        .flatMap(oldest -> cluster.get(oldest.incarnation()));
  }

  List<EnvironmentInfo> list(String application) {
    String unfinished = "status.phase!=Succeeded,status.phase!=Failed";
    return cluster.list(PodRecord.APPLICATION + "=" + application, unfinished, PodState::isLive);
  }

  /** A node takes seconds to act on a deletion, so the supervisor is first asked to end. */
  void destroy(String name) {
    Optional<Pod> running = cluster.get(name).filter(PodState::isRunning);
    try {
      running.ifPresent(pod -> sandboxPod(pod).attach(BRIEF_ATTACH).environment().destroy());
    } catch (SandboxException e) {
      log.debug("The pod {} is deleted without its supervisor's knowledge", name, e);
    }
    cluster.delete(name);
  }

  int sweep() {
    String phases = "status.phase!=Pending,status.phase!=Running,status.phase!=Unknown";
    List<EnvironmentInfo> finished = cluster.list(PodRecord.APPLICATION, phases, pod -> true);
    finished.forEach(pod -> cluster.delete(pod.incarnation()));
    return finished.size();
  }
}
