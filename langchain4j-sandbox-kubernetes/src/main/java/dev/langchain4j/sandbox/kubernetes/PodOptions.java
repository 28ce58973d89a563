package dev.langchain4j.sandbox.kubernetes;

import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the builder was told about pods. */
record PodOptions(
    String image,
    @Nullable String runtimeClass,
    @Nullable Long userId,
    double cpuRequest,
    long memoryRequestBytes,
    boolean networkPolicyEnforced,
    Map<String, String> nodeSelector,
    List<String> pullSecrets,
    List<Consumer<Pod>> customizers,
    boolean evictable,
    @Nullable Duration schedulingTimeout,
    Duration pullRetryTimeout,
    Duration reconnectTimeout) {}
