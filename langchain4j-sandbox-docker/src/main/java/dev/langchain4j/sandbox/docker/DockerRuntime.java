package dev.langchain4j.sandbox.docker;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.model.Info;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentInfo;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs each sandbox in a locked-down container: no network, not root, no capabilities and a
 * read-only root. The engine may be remote, since all traffic goes through its API.
 *
 * <p>It is thread-safe and may serve several registries. It looks for the engine when the first of
 * them is built, and holds no thread or connection beyond those of live sandboxes.
 */
public final class DockerRuntime implements SandboxRuntime {
  private static final Logger log = LoggerFactory.getLogger(DockerRuntime.class);

  private final UserSettings userSettings;
  private final @Nullable DockerClient client;
  private final Duration apiTimeout;
  private final ImageSource imageSource;
  private final ContainerOptions options;

  /** Held for the minutes that an image may take, so nothing else waits for it. */
  private final Lock preparation = new ReentrantLock();

  private final AtomicInteger registries = new AtomicInteger();
  private final AtomicBoolean restoring = new AtomicBoolean();
  private volatile @Nullable Prepared prepared;

  private record Prepared(Engine engine, Lockdown lockdown, Capabilities capabilities) {}

  private DockerRuntime(Builder builder) {
    userSettings = builder.userSettings;
    client = builder.client;
    apiTimeout = builder.apiTimeout;
    imageSource =
        new ImageSource(
            builder.recipe,
            builder.imageName,
            builder.prepareImage,
            builder.buildNetwork,
            builder.sendBuildCredentials);
    options =
        new ContainerOptions(
            builder.ociRuntime,
            builder.network,
            Map.copyOf(builder.mounts),
            Map.copyOf(builder.variables),
            builder.workspaceOnDisk);
  }

  /** The default image, on the engine that the {@code docker} command would use. */
  public static DockerRuntime create() {
    return builder().build();
  }

  public static Builder builder() {
    return new Builder();
  }

  @Override
  public Capabilities prepare(SandboxSpec spec) {
    preparation.lock();
    try {
      // While a registry has sandboxes on one engine, another must not be chosen.
      Engine engine = registries.get() > 0 ? prepared().engine : findEngine();
      Prepared fresh = prepare(engine, spec);
      int swept = new Containers(engine).sweep();
      if (swept > 0) {
        log.info("Removed {} containers that dead instances had left", swept);
      }
      prepared = fresh;
      registries.incrementAndGet();
      return fresh.capabilities;
    } finally {
      preparation.unlock();
    }
  }

  @Override
  public boolean mayBeAttachable() {
    return false;
  }

  private Engine findEngine() {
    return client == null
        ? Engine.at(EngineSearch.find(userSettings, apiTimeout), apiTimeout)
        : Engine.through(client, apiTimeout);
  }

  private Prepared prepare(Engine engine, SandboxSpec spec) {
    Info info = engine.call("describe itself", c -> c.infoCmd().exec());
    EngineKind kind = EngineKind.of(info);
    kind.requireSupport(info, options, engine.applicationsClient());
    options.requireSupportBy(info);
    Images.Image image = imageSource.obtain(engine, userSettings);
    Lockdown lockdown = new Lockdown(kind, options, image, "python3", kind.missingLimits(info));
    Trial.Result trial = new Trial(engine, info, spec).run(lockdown);
    return new Prepared(engine, trial.lockdown(), trial.capabilities());
  }

  @Override
  public Environment acquire(EnvironmentRequest request) {
    Prepared current = prepared();
    try {
      return new SandboxContainer(current.engine, current.lockdown, request)
          .connect()
          .environment();
    } catch (SandboxException e) {
      if (Engine.status(e) != 404 || !Engine.explain(e).contains("such image")) {
        throw e;
      }
      if (!imageSource.prepare()) {
        imageSource.obtain(current.engine, userSettings); // Throws until somebody has put it back.
      }
      restoreImage(current.engine, request.spec());
      throw new SandboxException(
          Reason.BAD_IMAGE,
          "The image %s was removed from the engine, and is being prepared again. Try again when that is done"
              .formatted(current.lockdown.image().name()),
          e);
    }
  }

  /** Pruning removes an image whenever no sandbox runs. It takes longer to get than a start may. */
  private void restoreImage(Engine engine, SandboxSpec spec) {
    if (restoring.getAndSet(true)) {
      return;
    }
    Threads.start(
        "docker-image",
        () -> {
          preparation.lock();
          try {
            prepared = prepare(engine, spec);
          } catch (SandboxException e) {
            log.warn("The removed image could not be restored", e);
          } finally {
            preparation.unlock();
            restoring.set(false);
          }
        });
  }

  @Override
  public List<EnvironmentInfo> list(String application) {
    return containers().labelled(ContainerRecord.APPLICATION + "=" + application).stream()
        .filter(ContainerRecord::live)
        .map(EnvironmentInfo.class::cast)
        .toList();
  }

  @Override
  public void destroy(EnvironmentInfo environment) {
    Containers containers = containers();
    containers
        .labelled(ContainerRecord.INCARNATION + "=" + environment.incarnation())
        .forEach(container -> containers.remove(container.id()));
  }

  @Override
  public int sweep() {
    return containers().sweep();
  }

  @Override
  public void release() {
    registries.updateAndGet(count -> Math.max(0, count - 1));
  }

  private Containers containers() {
    return new Containers(prepared().engine);
  }

  private Prepared prepared() {
    Prepared current = prepared;
    if (current == null || registries.get() == 0) {
      throw new SandboxException(
          Reason.CLOSED, "No open registry uses this DockerRuntime. Pass it to SandboxRegistry.on");
    }
    return current;
  }

  /** Each setter checks its value and throws {@link IllegalArgumentException}. */
  public static final class Builder {
    private final Map<String, String> mounts = new HashMap<>();
    private final Map<String, String> variables = new HashMap<>();
    private UserSettings userSettings = UserSettings.current();
    private @Nullable DockerClient client;
    private Duration apiTimeout = Duration.ofSeconds(15);
    private SandboxImage recipe = SandboxImage.standard();
    private @Nullable String imageName;
    private @Nullable String buildNetwork;
    private @Nullable String ociRuntime;
    private @Nullable String network;
    private boolean workspaceOnDisk;
    private boolean prepareImage = true;
    private boolean sendBuildCredentials = true;

    private Builder() {}

    /** Any image with Python 3.10 or later on its {@code PATH}. It is pulled if absent. */
    public Builder image(String name) {
      this.imageName = ContainerOptions.checkedName(name, "image");
      return this;
    }

    /** The default image with additions. It is built if absent. */
    public Builder image(SandboxImage image) {
      this.recipe = ContainerOptions.required(image, "image");
      this.imageName = null;
      return this;
    }

    /**
     * Whether an absent image is pulled or built. If not, the registry fails at once with the
     * command that prepares it. Default: true.
     */
    public Builder prepareImage(boolean prepareImage) {
      this.prepareImage = prepareImage;
      return this;
    }

    /**
     * Whether the engine that builds gets the user names and passwords in the addresses of this
     * machine's package indexes and proxies. If not, it gets only the addresses. Default: true.
     */
    public Builder sendBuildCredentials(boolean sendBuildCredentials) {
      this.sendBuildCredentials = sendBuildCredentials;
      return this;
    }

    /**
     * The network for building. Default: the engine's bridge. It is the host's if there is no
     * bridge, or to reach a proxy or an index on this machine's loopback.
     */
    public Builder buildNetwork(String name) {
      this.buildNetwork = ContainerOptions.checkedName(name, "buildNetwork");
      return this;
    }

    /** One of the engine's OCI runtimes, such as {@code runsc} for gVisor. */
    public Builder ociRuntime(String name) {
      this.ociRuntime = ContainerOptions.checkedName(name, "ociRuntime");
      return this;
    }

    /** Joins an existing network. The code reaches all that it does, other sandboxes included. */
    public Builder network(String name) {
      this.network = ContainerOptions.checkedNetwork(name);
      return this;
    }

    /**
     * Shows a file or folder to every sandbox, and names it to the model. To describe it too, or to
     * show it to one tenant, use {@link SandboxSpec.Builder#mountReadOnly} instead.
     *
     * @param source a path on the engine's machine, readable by the user id 10001
     * @param target an absolute path in the sandbox
     */
    public Builder mountReadOnly(Path source, String target) {
      String path = ContainerOptions.enginePath(ContainerOptions.required(source, "source"));
      mounts.put(ContainerOptions.checkedTarget(target), path);
      return this;
    }

    /** Sets a variable in every sandbox. The code can read it, and so can the model. */
    public Builder environmentVariable(String name, String value) {
      ContainerOptions.checkVariable(name, value);
      variables.put(name, value);
      return this;
    }

    /**
     * Keeps {@code /workspace} on the engine's disk, where it takes no memory and has no size
     * limit. It is still removed with the sandbox.
     */
    public Builder workspaceOnDisk(boolean workspaceOnDisk) {
      this.workspaceOnDisk = workspaceOnDisk;
      return this;
    }

    /**
     * Uses the application's client, and never closes it. It must support attaching stdin, have no
     * response timeout, and allow one connection for each live sandbox and a few more.
     */
    public Builder client(DockerClient client) {
      this.client = ContainerOptions.required(client, "client");
      return this;
    }

    /** How long the engine may take to answer, where no start timeout applies. Default: 15 s. */
    public Builder apiTimeout(Duration apiTimeout) {
      if (ContainerOptions.required(apiTimeout, "apiTimeout").compareTo(Duration.ofMillis(1)) < 0
          || apiTimeout.compareTo(Duration.ofDays(3650)) > 0) {
        throw new IllegalArgumentException(
            "apiTimeout must be from 1 ms to 3650 days, but is " + apiTimeout);
      }
      this.apiTimeout = apiTimeout;
      return this;
    }

    Builder userSettings(UserSettings userSettings) {
      this.userSettings = userSettings;
      return this;
    }

    public DockerRuntime build() {
      return new DockerRuntime(this);
    }
  }
}
