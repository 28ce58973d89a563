package dev.langchain4j.sandbox.kubernetes;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.supervisor.FileSpace;
import dev.langchain4j.sandbox.spi.supervisor.Supervisor;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.LocalObjectReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.VolumeMountBuilder;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Every setting of a sandbox's pod. */
final class PodTemplate {
  static final String CONTAINER = "sandbox";
  static final String PYTHON = "python3";

  /** The volume of {@code /mnt} again, for the supervisor to make the link {@code data} in. */
  static final String WRITABLE_MNT = "/run/mnt";

  /** Longer than the grace that the supervisor adds to the lifetime, so that it acts first. */
  private static final Duration DEADLINE_GRACE = Duration.ofMinutes(6);

  private PodTemplate() {}

  static Pod of(PodOptions options, EnvironmentRequest request, long user) {
    Pod pod =
        new PodBuilder()
            .withNewMetadata()
            .withName("sandbox-" + UUID.randomUUID().toString().replace("-", ""))
            .withLabels(PodRecord.labels(request))
            .withAnnotations(PodRecord.annotations(request))
            .addToAnnotations(evictionAnnotation(options.evictable()))
            .endMetadata()
            .withNewSpec()
            .withRuntimeClassName(options.runtimeClass())
            .withNodeSelector(new LinkedHashMap<>(options.nodeSelector()))
            .withImagePullSecrets(
                options.pullSecrets().stream().map(LocalObjectReference::new).toList())
            .withHostname("sandbox")
            .withRestartPolicy("Never")
            .withActiveDeadlineSeconds(deadlineSeconds(request))
            .withTerminationGracePeriodSeconds(1L)
            .withAutomountServiceAccountToken(false)
            .withEnableServiceLinks(false)
            .withNewSecurityContext()
            .withRunAsNonRoot(true)
            .withRunAsUser(user)
            .withRunAsGroup(user)
            .withNewSeccompProfile()
            .withType("RuntimeDefault")
            .endSeccompProfile()
            .endSecurityContext()
            .withContainers(container(options, request.spec()))
            .endSpec()
            .build();
    Map<String, Long> mounts = new LinkedHashMap<>(FileSpace.mounts(request.spec()));
    mounts.put(WRITABLE_MNT, 64L << 10);
    mounts.forEach((path, bytes) -> mountMemory(pod, path, bytes));
    options.customizers().forEach(customizer -> customizer.accept(pod));
    mountMnt(pod);
    return pod;
  }

  /**
   * Karpenter evicts a pod that has no owner unless told not to, and the cluster autoscaler only if
   * told to. GKE Autopilot would take a needless "false" as a request for a dearer kind of pod.
   */
  private static Map<String, String> evictionAnnotation(boolean evictable) {
    return Map.of(
        evictable
            ? "cluster-autoscaler.kubernetes.io/safe-to-evict"
            : "karpenter.sh/do-not-disrupt",
        "true");
  }

  /** Code must not write beside {@code /mnt/data}, where nobody could download the file. */
  private static void mountMnt(Pod pod) {
    for (Container container : pod.getSpec().getContainers()) {
      List<VolumeMount> mounts = container.getVolumeMounts();
      if (CONTAINER.equals(container.getName())
          && mounts.stream().noneMatch(mount -> mount.getMountPath().equals("/mnt"))) {
        // The runtime cannot make a customizer's mount point in a read-only volume.
        boolean readOnly =
            mounts.stream().noneMatch(mount -> mount.getMountPath().startsWith("/mnt/"));
        mounts.add(
            new VolumeMountBuilder()
                .withName("mnt")
                .withMountPath("/mnt")
                .withReadOnly(readOnly)
                .build());
      }
    }
  }

  /** A deadline cannot be raised, and a pool hands a pod out until half its lifetime. */
  private static long deadlineSeconds(EnvironmentRequest request) {
    Duration lifetime = request.spec().lifetime();
    Duration pooled = request.digest().isEmpty() ? lifetime.dividedBy(2) : Duration.ZERO;
    return lifetime.plus(pooled).plus(request.startTimeout()).plus(DEADLINE_GRACE).toSeconds();
  }

  private static Container container(PodOptions options, SandboxSpec spec) {
    return new ContainerBuilder()
        .withName(CONTAINER)
        .withImage(options.image())
        .withCommand(Supervisor.attachableCommand(PYTHON))
        .withWorkingDir("/")
        // This is a file on the node's disk that anyone may write, so it goes where code cannot.
        .withTerminationMessagePath("/root/termination-log")
        .withTerminationMessagePolicy("FallbackToLogsOnError")
        .withNewResources()
        .withLimits(resources(spec.cpus(), spec.memoryBytes()))
        .withRequests(
            resources(
                Math.min(options.cpuRequest(), spec.cpus()),
                Math.min(options.memoryRequestBytes(), spec.memoryBytes())))
        .endResources()
        .withNewSecurityContext()
        .withAllowPrivilegeEscalation(false)
        .withReadOnlyRootFilesystem(true)
        .withNewCapabilities()
        .withDrop("ALL")
        .endCapabilities()
        .endSecurityContext()
        .build();
  }

  private static Map<String, Quantity> resources(double cpus, long memoryBytes) {
    return Map.of(
        "cpu", new Quantity(Math.round(cpus * 1000) + "m"),
        "memory", new Quantity(Long.toString(memoryBytes)));
  }

  private static void mountMemory(Pod pod, String path, long bytes) {
    String name = path.substring(path.lastIndexOf('/') + 1);
    pod.getSpec()
        .getVolumes()
        .add(
            new VolumeBuilder()
                .withName(name)
                .withNewEmptyDir()
                .withMedium("Memory")
                .withSizeLimit(new Quantity(Long.toString(bytes)))
                .endEmptyDir()
                .build());
    pod.getSpec()
        .getContainers()
        .get(0)
        .getVolumeMounts()
        .add(new VolumeMountBuilder().withName(name).withMountPath(path).build());
  }
}
