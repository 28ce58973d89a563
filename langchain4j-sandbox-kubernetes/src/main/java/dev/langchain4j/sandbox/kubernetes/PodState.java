package dev.langchain4j.sandbox.kubernetes;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Reads a pod's status. */
final class PodState {
  static final String DELETED = "its pod was evicted or deleted";

  private static final Set<String> FINISHED = Set.of("Succeeded", "Failed");
  private static final Pattern PULL_ERROR =
      Pattern.compile("Image|RegistryUnavailable|SignatureValidationFailed");
  private static final Pattern NO_PYTHON =
      Pattern.compile(
          "executable file .*not found|(finding|load) executable|exec format error|Python 3.10 or later");

  private PodState() {}

  static boolean isLive(Pod pod) {
    return pod.getMetadata().getDeletionTimestamp() == null
        && !FINISHED.contains(pod.getStatus().getPhase())
        && exit(pod).isEmpty();
  }

  static boolean isRunning(Pod pod) {
    return isLive(pod) && container(pod).map(ContainerState::getRunning).isPresent();
  }

  /** The scheduler's reason, while it finds no node. */
  static Optional<String> unschedulable(Pod pod) {
    return pod.getStatus().getConditions().stream()
        .filter(condition -> "Unschedulable".equals(condition.getReason()))
        .map(PodCondition::getMessage)
        .filter(Objects::nonNull)
        .findFirst();
  }

  /** Why a pod has ended, in words for a model. The cluster's own would name hosts. */
  static Optional<String> endCause(Pod pod) {
    if (isLive(pod)) {
      return Optional.empty();
    }
    String reason = Objects.requireNonNullElse(pod.getStatus().getReason(), "");
    if (reason.equals("DeadlineExceeded")) {
      return Optional.of("it reached its lifetime");
    }
    if (reason.equals("Evicted") || pod.getMetadata().getDeletionTimestamp() != null) {
      return Optional.of(DELETED);
    }
    return Optional.of(
        exit(pod).filter(exit -> "OOMKilled".equals(exit.getReason())).isPresent()
            ? "it ran out of memory"
            : "its pod ended");
  }

  static String image(Pod pod) {
    return pod.getSpec().getContainers().get(0).getImage();
  }

  /** The kubelet's words, while it has failed to get the image. */
  static Optional<String> pullError(Pod pod) {
    return waiting(pod, PULL_ERROR.asPredicate());
  }

  private static Optional<String> waiting(Pod pod, Predicate<String> reason) {
    return container(pod)
        .map(ContainerState::getWaiting)
        .filter(waiting -> waiting.getReason() != null && reason.test(waiting.getReason()))
        .map(waiting -> waiting.getReason() + ": " + waiting.getMessage());
  }

  /** Why a pod will not start, in the cluster's words. */
  static Optional<SandboxException> startFailure(Pod pod) {
    String image = image(pod);
    Optional<String> pullError = pullError(pod);
    if (pullError.isPresent() && isLive(pod)) {
      return PullErrors.badImage(image, pullError.get());
    }
    Optional<String> error = waiting(pod, reason -> reason.endsWith("Error"));
    return error.or(() -> endMessage(pod)).map(words -> containerFailure(image, words));
  }

  /** How the cluster describes a pod's end. Absent while it lives. */
  private static Optional<String> endMessage(Pod pod) {
    if (isLive(pod)) {
      return Optional.empty();
    }
    return exit(pod)
        .map(exit -> exit.getReason() + ": " + Objects.toString(exit.getMessage(), "no output"))
        .or(() -> Optional.ofNullable(pod.getStatus().getMessage()))
        .or(() -> Optional.of(DELETED));
  }

  private static SandboxException containerFailure(String image, String words) {
    String plain = words.replaceAll("[\\p{Cc}&&[^\\n]]", "").strip();
    String said =
        plain.length() <= 2000
            ? plain
            : plain.substring(0, 1000) + "…" + plain.substring(plain.length() - 1000);
    return NO_PYTHON.matcher(said).find()
        ? new SandboxException(
            Reason.BAD_IMAGE,
            "The image %s has no python3 of version 3.10 or later that runs on the node (%s)"
                .formatted(image, said))
        : new SandboxException(Reason.START_FAILED, "The sandbox's pod did not start: " + said);
  }

  private static Optional<ContainerStateTerminated> exit(Pod pod) {
    return container(pod).map(ContainerState::getTerminated);
  }

  private static Optional<ContainerState> container(Pod pod) {
    return pod.getStatus().getContainerStatuses().stream()
        .filter(status -> status.getName().equals(PodTemplate.CONTAINER))
        .findFirst()
        .map(ContainerStatus::getState);
  }
}
