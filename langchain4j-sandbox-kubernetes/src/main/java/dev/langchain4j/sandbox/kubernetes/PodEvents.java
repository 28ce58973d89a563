package dev.langchain4j.sandbox.kubernetes;

import io.fabric8.kubernetes.api.model.Event;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** What the cluster has said about one pod, oldest first. Its status leaves these things out. */
record PodEvents(List<Event> events) {
  /** The cluster autoscaler's word for it, and Karpenter's. */
  private static final Set<String> NODE_COMING = Set.of("TriggeredScaleUp", "Nominated");

  Optional<String> warning() {
    return latest(event -> "Warning".equals(event.getType()));
  }

  /** An autoscaler's answer to a pod that has no node. */
  Optional<String> autoscaler() {
    return latest(
        event ->
            promisesNode(event)
                || "NotTriggerScaleUp".equals(event.getReason())
                || says(event, "Failed to schedule pod"));
  }

  boolean isNodeComing() {
    return events.stream().anyMatch(PodEvents::promisesNode);
  }

  /**
   * Before Kubernetes 1.32, a pod that waits for the next pull does not say why the last failed.
   */
  Optional<String> pullError() {
    return latest(PodEvents::isFailedPull);
  }

  /** A pod keeps the status of a failed pull for as long as the next one takes. */
  boolean isPulling() {
    return count(event -> "Pulling".equals(event.getReason())) > count(PodEvents::isFailedPull);
  }

  private Optional<String> latest(Predicate<Event> wanted) {
    return events.stream()
        .filter(wanted)
        .map(event -> event.getReason() + ": " + event.getMessage())
        .reduce((earlier, later) -> later);
  }

  private int count(Predicate<Event> wanted) {
    return events.stream()
        .filter(wanted)
        .mapToInt(event -> Objects.requireNonNullElse(event.getCount(), 1))
        .sum();
  }

  private static boolean promisesNode(Event event) {
    return NODE_COMING.contains(String.valueOf(event.getReason()));
  }

  private static boolean isFailedPull(Event event) {
    return says(event, "Failed to pull image");
  }

  private static boolean says(Event event, String words) {
    return String.valueOf(event.getMessage()).contains(words);
  }
}
