package dev.langchain4j.sandbox.kubernetes;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentInfo;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Runs each sandbox in a pod. Any replica of the application serves any conversation, with its
 * variables intact, so the registry needs an application name.
 *
 * <p>It is thread-safe and may serve several registries. It connects when the first is built, and
 * disconnects when the last is closed. Closing a registry leaves conversations' pods running, until
 * they idle out.
 */
public final class KubernetesRuntime implements SandboxRuntime {
  private final @Nullable KubernetesClient givenClient;
  private final String namespace;
  private final PodOptions options;

  /** Not a monitor, since making and closing the client do I/O. */
  private final Lock lock = new ReentrantLock();

  private int registries;
  private volatile @Nullable Pods pods;

  private KubernetesRuntime(Builder builder) {
    givenClient = builder.client;
    namespace = builder.namespace;
    options =
        new PodOptions(
            builder.image,
            builder.runtimeClass,
            builder.userId,
            builder.cpuRequest,
            builder.memoryRequestBytes,
            builder.networkPolicyEnforced,
            Map.copyOf(builder.nodeSelector),
            List.copyOf(builder.pullSecrets),
            List.copyOf(builder.customizers),
            builder.evictable,
            builder.schedulingTimeout,
            builder.pullRetryTimeout,
            builder.reconnectTimeout);
  }

  /** Plain Python in the namespace {@code sandboxes}, on the cluster that this runs in or for. */
  public static KubernetesRuntime create() {
    return builder().build();
  }

  public static Builder builder() {
    return new Builder();
  }

  @Override
  public Capabilities prepare(SandboxSpec spec) {
    Pods connected = connect();
    try {
      connected.sweep();
      connected.cluster().requirePermissions();
      return connected.describe(
          spec,
          Capabilities.builder("KubernetesRuntime")
              .attachable(true)
              .unenforced(
                  options.userId() == null ? Set.of() : Set.of(SandboxSpec.Limit.PROCESSES)));
    } catch (RuntimeException e) {
      release();
      throw e;
    }
  }

  private Pods connect() {
    lock.lock();
    try {
      if (pods == null) {
        Cluster cluster = new Cluster(givenClient != null ? givenClient : client(), namespace);
        pods = new Pods(cluster, options, new UserIds());
      }
      registries++;
      return pods;
    } finally {
      lock.unlock();
    }
  }

  private static KubernetesClient client() {
    try {
      Config config = Config.autoConfigure(null);
      config.setRequestRetryBackoffLimit(3); // The default would keep a caller for minutes.
      return new KubernetesClientBuilder().withConfig(config).build();
    } catch (KubernetesClientException e) {
      throw new SandboxException(
          Reason.UNAVAILABLE, "The Kubernetes configuration cannot be used: " + e.getMessage(), e);
    }
  }

  @Override
  public Environment acquire(EnvironmentRequest request) {
    return pods().acquire(request);
  }

  @Override
  public List<EnvironmentInfo> list(String application) {
    return pods().list(application);
  }

  @Override
  public Optional<EnvironmentInfo> find(String application, String digest) {
    return new PodAssignments(pods().cluster()).podOf(digest).map(PodRecord::of);
  }

  @Override
  public void destroy(EnvironmentInfo environment) {
    pods().destroy(environment.incarnation());
  }

  /** Deletes the namespace's finished sandbox pods. A live one is left to end itself. */
  @Override
  public int sweep() {
    return pods().sweep();
  }

  @Override
  public void release() {
    lock.lock();
    try {
      if (pods != null && --registries == 0) {
        if (givenClient == null) {
          pods.cluster().client().close();
        }
        pods = null;
      }
    } finally {
      lock.unlock();
    }
  }

  private Pods pods() {
    Pods current = pods;
    if (current == null) {
      throw new SandboxException(
          Reason.CLOSED, "No open registry uses this KubernetesRuntime. Pass it to a registry");
    }
    return current;
  }

  /** Each setter checks its value and throws {@link IllegalArgumentException}. */
  public static final class Builder {
    private static final Pattern NAME = Pattern.compile("[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?");

    private final Map<String, String> nodeSelector = new HashMap<>();
    private final List<String> pullSecrets = new ArrayList<>();
    private final List<Consumer<Pod>> customizers = new ArrayList<>();
    private @Nullable KubernetesClient client;
    private String namespace = "sandboxes";
    private String image = "python:3.13-slim";
    private @Nullable String runtimeClass;
    private @Nullable Long userId;
    private double cpuRequest = 0.05;
    private long memoryRequestBytes = 256L << 20;
    private boolean networkPolicyEnforced;
    private boolean evictable;
    private @Nullable Duration schedulingTimeout;
    private Duration pullRetryTimeout = Duration.ofSeconds(90);
    private Duration reconnectTimeout = Duration.ofSeconds(60);

    private Builder() {}

    /** Where the pods run. Default: {@code sandboxes}, as in the shipped manifests. */
    public Builder namespace(String namespace) {
      this.namespace = name(namespace, "namespace");
      return this;
    }

    /**
     * Any image with {@code python3}, 3.10 or later. Default: {@code python:3.13-slim}, which has
     * no data libraries; {@code scripts/image} builds one that has.
     */
    public Builder image(String image) {
      this.image = notBlank(image, "image");
      return this;
    }

    /** One of the cluster's RuntimeClasses, such as {@code gvisor}. Default: the node's runtime. */
    public Builder runtimeClass(String runtimeClass) {
      this.runtimeClass = name(runtimeClass, "runtimeClass");
      return this;
    }

    /** Runs pods only on nodes with this label. */
    public Builder nodeSelector(String label, String value) {
      nodeSelector.put(notBlank(label, "label"), notNull(value, "value"));
      return this;
    }

    /** Adds a secret of the namespace to pull the image with. */
    public Builder imagePullSecret(String name) {
      pullSecrets.add(name(name, "imagePullSecret"));
      return this;
    }

    /**
     * Changes each pod before it is created, as for tolerations. Keep the first container's name
     * and command, and set the user only through {@link #userId}.
     */
    public Builder customizePod(Consumer<Pod> customizer) {
      customizers.add(notNull(customizer, "customizer"));
      return this;
    }

    /** The cores that the scheduler reserves for a pod, at most its limit. Default: 0.05. */
    public Builder cpuRequest(double cpus) {
      check(cpus >= 0.001 && cpus <= 1024, "cpuRequest", "be from 0.001 to 1024", cpus);
      this.cpuRequest = cpus;
      return this;
    }

    /** The memory that the scheduler reserves for a pod, at most its limit. Default: 256 MiB. */
    public Builder memoryRequestBytes(long bytes) {
      check(
          bytes >= 1 << 20 && bytes <= 1L << 50,
          "memoryRequestBytes",
          "be from 1 MiB to 1 PiB",
          bytes);
      this.memoryRequestBytes = bytes;
      return this;
    }

    /**
     * Runs all pods as this user, where a cluster demands that. By default each has a random user
     * id, which is what lets the limit on processes be enforced. On OpenShift it is drawn from the
     * namespace's range.
     */
    public Builder userId(long userId) {
      check(
          userId >= 1 && userId <= Integer.MAX_VALUE, "userId", "be from 1 to 2147483647", userId);
      this.userId = userId;
      return this;
    }

    /**
     * States that the cluster enforces the shipped NetworkPolicy, which many accept and ignore.
     * Until then the code cannot create IP sockets at all, not even on its own loopback.
     */
    public Builder networkPolicyEnforced(boolean enforced) {
      this.networkPolicyEnforced = enforced;
      return this;
    }

    /**
     * Lets Karpenter and the cluster autoscaler evict pods in order to remove a node. Without a
     * store, their conversations then lose their variables and files. Default: false.
     */
    public Builder evictable(boolean evictable) {
      this.evictable = evictable;
      return this;
    }

    /**
     * How long a pod may find no node. Lower it where no nodes are added on demand. Default: 5
     * minutes while a registry is built, and later its start timeout, which always applies then.
     */
    public Builder schedulingTimeout(Duration timeout) {
      this.schedulingTimeout = timeout(timeout, "schedulingTimeout");
      return this;
    }

    /**
     * How long a node may keep trying to pull the image after an error that may pass, such as a
     * timeout or a rate limit. The registry's start timeout applies too. Default: 90 s.
     */
    public Builder pullRetryTimeout(Duration timeout) {
      this.pullRetryTimeout = timeout(timeout, "pullRetryTimeout");
      return this;
    }

    /**
     * How long to try to replace a dropped stream. A pod that no other replica can use ends after
     * twice this without one. Default: 60 s; at least 3 s.
     */
    public Builder reconnectTimeout(Duration timeout) {
      long seconds = notNull(timeout, "reconnectTimeout").toSeconds();
      check(
          seconds >= 3 && seconds <= 3600,
          "reconnectTimeout",
          "be from 3 to 3600 seconds",
          timeout);
      this.reconnectTimeout = timeout;
      return this;
    }

    /**
     * Uses the application's client, and never closes it. Default: one from the pod's service
     * account or {@code KUBECONFIG}.
     */
    public Builder client(KubernetesClient client) {
      this.client = notNull(client, "client");
      return this;
    }

    public KubernetesRuntime build() {
      return new KubernetesRuntime(this);
    }

    private static Duration timeout(Duration value, String setting) {
      long seconds = notNull(value, setting).toSeconds();
      boolean valid = value.compareTo(Duration.ofMillis(1)) >= 0 && seconds <= 3650 * 86_400;
      check(valid, setting, "be from 1 ms to 3650 days", value);
      return value;
    }

    private static String name(String value, String setting) {
      String rule = "have only lower-case letters, digits and inner '.' or '-'";
      check(NAME.matcher(notBlank(value, setting)).matches(), setting, rule, '"' + value + '"');
      return value;
    }

    private static String notBlank(String value, String setting) {
      check(!notNull(value, setting).isBlank(), setting, "have some text", "blank");
      return value;
    }

    private static <T> T notNull(T value, String setting) {
      check(value != null, setting, "have a value", "null");
      return value;
    }

    private static void check(boolean valid, String setting, String rule, Object value) {
      if (!valid) {
        throw new IllegalArgumentException(
            "%s must %s, but is %.300s".formatted(setting, rule, value));
      }
    }
  }
}
