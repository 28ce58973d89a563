package dev.langchain4j.sandbox.kubernetes;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClientTimeoutException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One wait for a pod to run. It ends as soon as the cluster says that the pod never will. What may
 * pass, which is the lack of a node or a failed pull, gets time.
 */
final class PodStart {
  private static final Logger log = LoggerFactory.getLogger(PodStart.class);

  /** How often a pod that is slow to start has its scheduling and its events looked at. */
  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(3);

  private static final Pattern NO_ROOM = Pattern.compile("Insufficient|Too many pods");
  private static final Pattern NO_HANDLER =
      Pattern.compile("no runtime for|RuntimeHandler .* not supported|find runtime handler");

  /**
   * How long to wait.
   *
   * @param total for the pod to run
   * @param scheduling for a node
   * @param canDoWithout asked once, if the nodes are full. True ends the wait
   */
  record Timeouts(Duration total, Duration scheduling, BooleanSupplier canDoWithout) {}

  private final Cluster cluster;
  private final Timeouts timeouts;
  private final Duration pullRetryTimeout;
  private final long began = System.nanoTime();
  private boolean awaitsNode;
  private @Nullable Duration firstPullError;

  PodStart(Cluster cluster, Timeouts timeouts, Duration pullRetryTimeout) {
    this.cluster = cluster;
    this.timeouts = timeouts;
    this.pullRetryTimeout = pullRetryTimeout;
  }

  /** Returns why the pod did not start. It throws if the pod is gone or cannot be read. */
  Optional<SandboxException> await(Pod created) {
    String name = created.getMetadata().getName();
    for (Pod pod = created; !PodState.isRunning(pod); pod = watch(name)) {
      Optional<SandboxException> failure = failureOf(pod);
      if (failure.isPresent()) {
        return failure;
      }
    }
    return Optional.empty();
  }

  private Optional<SandboxException> failureOf(Pod pod) {
    Optional<SandboxException> failure = PodState.startFailure(pod);
    if (failure.isPresent()) {
      return failure;
    }
    boolean late = hasWaited(timeouts.total());
    if (!late && !hasWaited(CHECK_INTERVAL)) {
      return Optional.empty();
    }
    PodEvents events = cluster.events(pod.getMetadata().getName());
    Optional<String> unschedulable = PodState.unschedulable(pod);
    if (unschedulable.isPresent()) {
      return withoutNode(unschedulable.get(), events, late);
    }
    Optional<String> pullError = PodState.pullError(pod);
    if (pullError.isPresent()) {
      return withoutImage(PodState.image(pod), pullError.get(), events, late);
    }
    String warning = events.warning().orElse("the node may still be pulling the image");
    return late || NO_HANDLER.matcher(warning).find()
        ? failure(
            Reason.START_FAILED,
            "The sandbox's pod had not started after %s s: %s".formatted(seconds(), warning))
        : Optional.empty();
  }

  /** It waits even if no autoscaler answers, since one may be silent while a node is on its way. */
  private Optional<SandboxException> withoutNode(String scheduler, PodEvents events, boolean late) {
    boolean full = NO_ROOM.matcher(scheduler).find() || events.isNodeComing();
    boolean first = !awaitsNode;
    awaitsNode = true;
    if (late
        || hasWaited(timeouts.scheduling())
        || (first && full && timeouts.canDoWithout().getAsBoolean())) {
      return failure(
          full ? Reason.NO_CAPACITY : Reason.START_FAILED,
          "No node took the sandbox's pod in %s s: %s%s If nodes take longer to be added, raise %s"
              .formatted(
                  seconds(),
                  scheduler,
                  events.autoscaler().map(" The autoscaler says \"%s\"."::formatted).orElse(""),
                  late ? "the registry's startTimeout" : "schedulingTimeout"));
    }
    if (first) {
      log.warn("A sandbox's pod waits for a node, in case the cluster adds one: {}", scheduler);
    }
    return Optional.empty();
  }

  /** The kubelet tries again by itself, after 10 s and then at growing intervals. */
  private Optional<SandboxException> withoutImage(
      String image, String status, PodEvents events, boolean late) {
    String error = events.pullError().orElse(status);
    Optional<SandboxException> badImage = PullErrors.badImage(image, error);
    if (badImage.isPresent()) {
      return badImage;
    }
    if (firstPullError == null) {
      firstPullError = waited();
      log.warn("A node could not pull the image {}, and will try again: {}", image, error);
    }
    return late || (hasWaited(firstPullError.plus(pullRetryTimeout)) && !events.isPulling())
        ? failure(
            Reason.UNAVAILABLE,
            "The node had not pulled the image %s after %s s (%s). Try again later, or check that the nodes reach its registry"
                .formatted(image, seconds(), error))
        : Optional.empty();
  }

  private static Optional<SandboxException> failure(Reason reason, String message) {
    return Optional.of(new SandboxException(reason, message));
  }

  private Duration waited() {
    return Duration.ofNanos(System.nanoTime() - began);
  }

  private long seconds() {
    return waited().toSeconds();
  }

  private boolean hasWaited(Duration time) {
    return waited().compareTo(time) >= 0;
  }

  private Pod watch(String name) {
    long left = timeouts.total().minus(waited()).toMillis() + 1;
    long millis = Math.max(1, Math.min(left, CHECK_INTERVAL.toMillis()));
    return cluster
        .call(
            "watch a pod",
            () -> {
              try {
                return Optional.ofNullable(
                    cluster
                        .pod(name)
                        .waitUntilCondition(
                            pod ->
                                pod == null
                                    || PodState.isRunning(pod)
                                    || PodState.startFailure(pod).isPresent(),
                            millis,
                            MILLISECONDS));
              } catch (KubernetesClientTimeoutException e) {
                return cluster.get(name);
              }
            })
        .orElseThrow(
            () ->
                new SandboxException(
                    Reason.START_FAILED, "The sandbox's pod was deleted before it started"));
  }
}
