package dev.langchain4j.sandbox.docker;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.command.CreateContainerCmd;
import com.github.dockerjava.api.model.Frame;
import com.github.dockerjava.api.model.HostConfig;
import com.github.dockerjava.api.model.StreamType;
import com.github.dockerjava.api.model.WaitResponse;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.StreamHost;
import dev.langchain4j.sandbox.spi.supervisor.Supervisor;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One sandbox's container, from its creation to its removal. */
final class SandboxContainer implements StreamHost {
  private static final Pattern NO_PROGRAM =
      Pattern.compile("executable file .*not found|(finding|load) executable|exec format error");

  private final Engine engine;
  private final Containers containers;
  private final Lockdown lockdown;
  private final EnvironmentRequest request;
  private final String incarnation = UUID.randomUUID().toString().replace("-", "");
  private final long createdNanos = System.nanoTime();
  private final AtomicBoolean destroying = new AtomicBoolean();
  private final CompletableFuture<Boolean> destroyed = new CompletableFuture<>();

  /** Its name until the engine has given its id, which a renaming does not change. */
  private volatile String reference = ContainerRecord.name(incarnation);

  private volatile @Nullable ResponseStream<Frame> attachment;
  private volatile @Nullable ContainerInput input;

  /** The incarnation of the container that prepares its disk, while that may exist. */
  private volatile @Nullable String diskContainer;

  SandboxContainer(Engine engine, Lockdown lockdown, EnvironmentRequest request) {
    this.engine = engine;
    this.containers = new Containers(engine);
    this.lockdown = lockdown;
    this.request = request;
  }

  Supervisor connect() {
    lockdown.requireMountable(request.spec());
    return Supervisor.builder(request, incarnation)
        .networkOpen(lockdown.options().network() != null)
        .memoryFolders(List.copyOf(lockdown.memoryFolders(request.spec()).keySet()))
        .connect(this);
  }

  /** What the engine has on record of it. */
  HostConfig recordedSettings() {
    return engine
        .call("describe a container", c -> c.inspectContainerCmd(reference).exec())
        .getHostConfig();
  }

  /** Creates, attaches to and starts the container. */
  @Override
  public void start(InputStream stdin, Output output) {
    Deadline deadline = Deadline.after(request.startTimeout());
    try {
      reference = create(deadline, c -> lockdown.sandbox(c, request, incarnation));
      if (lockdown.options().workspaceOnDisk()) {
        prepareDisk(deadline);
      }
      attach(stdin, output, deadline);
      engine.call("start a container", deadline, c -> c.startContainerCmd(reference).exec());
    } catch (SandboxException e) {
      if (Engine.status(e) == 0 && e.reason() != Reason.START_FAILED) {
        // The engine may yet act on the request, and the caller's time is up.
        Containers.abandon(incarnation);
        Threads.start("docker-cleanup", this::destroy);
        throw e;
      }
      destroy();
      throw refusal(e);
    }
  }

  private String create(Deadline deadline, Function<DockerClient, CreateContainerCmd> settings) {
    return engine.call("create a container", deadline, c -> settings.apply(c).exec()).getId();
  }

  private SandboxException refusal(SandboxException failure) {
    String cause = Engine.explain(failure);
    if (NO_PROGRAM.matcher(cause).find()) {
      return new SandboxException(
          Reason.BAD_IMAGE,
          "The image %s has no Python that runs here (%s). Use an image with Python 3.10 or later on its PATH"
              .formatted(lockdown.image().name(), cause),
          failure.getCause());
    }
    return new SandboxException(
        Reason.START_FAILED, String.valueOf(failure.getMessage()), failure.getCause());
  }

  private void prepareDisk(Deadline deadline) {
    String step = incarnation + "-disk";
    diskContainer = step;
    AtomicInteger status = new AtomicInteger(-1);
    String action = "prepare a workspace on disk";
    String id = create(deadline, c -> lockdown.workspaceHandover(c, request, step, reference));
    engine.call(action, deadline, c -> c.startContainerCmd(id).exec());
    engine.<WaitResponse>follow(
        action,
        deadline,
        exit -> status.set(exit.getStatusCode()),
        (client, response) -> client.waitContainerCmd(id).exec(response));
    containers.remove(id, deadline);
    diskContainer = null;
    if (status.get() != 0) {
      throw new SandboxException(
          Reason.START_FAILED,
          "The engine's default volumes do not allow chown (exit status %s). Turn workspaceOnDisk off"
              .formatted(status));
    }
  }

  private void attach(InputStream stdin, Output output, Deadline deadline) {
    ContainerInput input = new ContainerInput(stdin);
    ResponseStream<Frame> response =
        engine
            .forAttaching()
            .open(
                "attach to a container",
                deadline,
                frame -> {
                  ByteBuffer bytes = ByteBuffer.wrap(frame.getPayload());
                  if (frame.getStreamType() == StreamType.STDERR) {
                    output.stderr(bytes);
                  } else {
                    output.stdout(bytes);
                  }
                },
                (client, callback) ->
                    client
                        .attachContainerCmd(reference)
                        .withStdIn(input)
                        .withStdOut(true)
                        .withStdErr(true)
                        .withFollowStream(true)
                        .exec(callback));
    attachment = response;
    this.input = input;
    CompletionStage<Boolean> finished = response.finished().exceptionally(failure -> false);
    finished.thenRun(
        () -> {
          try (response) {
            output.closed();
          }
        });
  }

  @Override
  public void tryWrite(ByteBuffer bytes) {
    ContainerInput attached = input;
    if (attached != null) {
      attached.tryWrite(bytes);
    }
  }

  @Override
  public Optional<String> endCause() {
    return Optional.of(destroying.get() ? "it was ended" : ExitCause.of(engine, reference));
  }

  @Override
  public void bind(EnvironmentRequest bound) {
    Duration age = Duration.ofNanos(System.nanoTime() - createdNanos);
    String name = ContainerRecord.boundName(incarnation, bound, age);
    engine.call("rename a container", c -> c.renameContainerCmd(reference).withName(name).exec());
  }

  @Override
  public void destroy() {
    if (destroying.getAndSet(true)) {
      destroyed.join();
      return;
    }
    try {
      String step = diskContainer;
      if (step != null) {
        containers.discard(ContainerRecord.name(step), step);
      }
      containers.discard(reference, incarnation);
      ResponseStream<Frame> response = attachment;
      if (response != null) {
        response.close();
      }
    } finally {
      destroyed.complete(true);
    }
  }
}
