package dev.langchain4j.sandbox.spring;

import dev.langchain4j.sandbox.kubernetes.KubernetesRuntime;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.unit.DataSize;

/**
 * The Kubernetes runtime.
 *
 * @param namespace Where the pods run. Default: sandboxes.
 * @param image Any image with Python 3.10 or later.
 * @param runtimeClass One of the cluster's RuntimeClasses, such as gvisor.
 * @param nodeSelector Labels that a pod's node must have.
 * @param imagePullSecrets Secrets of the namespace to pull the image with.
 * @param cpuRequest The cores that the scheduler reserves for a pod. Default: 0.05.
 * @param memoryRequest The memory that the scheduler reserves for a pod. Default: 256MB.
 * @param userId The user id of all pods. Default: a random one for each.
 * @param networkPolicyEnforced Whether the cluster enforces the shipped NetworkPolicy. Default:
 *     false.
 * @param evictable Whether an autoscaler may evict pods in order to remove a node. Default: false.
 * @param schedulingTimeout How long a pod may find no node. Default: 5m at start-up, and later the
 *     registry's start timeout.
 * @param pullRetryTimeout How long a node may retry a pull whose error may pass. Default: 90s.
 * @param reconnectTimeout How long to try to replace a dropped stream. Default: 60s.
 */
record KubernetesProperties(
    @Nullable String namespace,
    @Nullable String image,
    @Nullable String runtimeClass,
    @Nullable Map<String, String> nodeSelector,
    @Nullable List<String> imagePullSecrets,
    @Nullable Double cpuRequest,
    @Nullable DataSize memoryRequest,
    @Nullable Long userId,
    @Nullable Boolean networkPolicyEnforced,
    @Nullable Boolean evictable,
    @Nullable Duration schedulingTimeout,
    @Nullable Duration pullRetryTimeout,
    @Nullable Duration reconnectTimeout) {

  /** A separate class, since Spring reflects on the record even without this runtime's jar. */
  final class Factory {
    SandboxRuntime create(RuntimeCustomizers customizers) {
      KubernetesRuntime.Builder builder = KubernetesRuntime.builder();
      new PropertyApplier("kubernetes")
          .set("namespace", namespace, builder::namespace)
          .set("image", image, builder::image)
          .set("runtime-class", runtimeClass, builder::runtimeClass)
          .set("node-selector", nodeSelector, labels -> labels.forEach(builder::nodeSelector))
          .set(
              "image-pull-secrets",
              imagePullSecrets,
              names -> names.forEach(builder::imagePullSecret))
          .set("cpu-request", cpuRequest, builder::cpuRequest)
          .set("memory-request", memoryRequest, size -> builder.memoryRequestBytes(size.toBytes()))
          .set("user-id", userId, builder::userId)
          .set("network-policy-enforced", networkPolicyEnforced, builder::networkPolicyEnforced)
          .set("evictable", evictable, builder::evictable)
          .set("scheduling-timeout", schedulingTimeout, builder::schedulingTimeout)
          .set("pull-retry-timeout", pullRetryTimeout, builder::pullRetryTimeout)
          .set("reconnect-timeout", reconnectTimeout, builder::reconnectTimeout);
      return customizers.applyTo(builder).build();
    }
  }
}
