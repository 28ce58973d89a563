package dev.langchain4j.sandbox.docker;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.command.CreateContainerCmd;
import com.github.dockerjava.api.model.Capability;
import com.github.dockerjava.api.model.HealthCheck;
import com.github.dockerjava.api.model.HostConfig;
import com.github.dockerjava.api.model.LogConfig;
import com.github.dockerjava.api.model.Mount;
import com.github.dockerjava.api.model.MountType;
import com.github.dockerjava.api.model.Ulimit;
import com.github.dockerjava.api.model.VolumeOptions;
import com.github.dockerjava.api.model.VolumesFrom;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.SandboxSpec.Limit;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.supervisor.FileSpace;
import dev.langchain4j.sandbox.spi.supervisor.Supervisor;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Every setting of a sandbox's container.
 *
 * @param omitted the limits to leave out, because an engine may refuse what it cannot enforce
 */
record Lockdown(
    EngineKind kind,
    ContainerOptions options,
    Images.Image image,
    String python,
    Set<Limit> omitted) {
  static final String WORKSPACE = "/workspace";

  /** Seldom the id of a person on the engine's machine, and within a rootless engine's range. */
  static final String USER = "10001";

  private static final String HOST_NAME = "sandbox";
  static final long CPU_PERIOD_MICROS = 100_000;

  Lockdown withPython(String program) {
    return new Lockdown(kind, options, image, program, omitted);
  }

  Lockdown without(Limit limit) {
    Set<Limit> limits = EnumSet.of(limit);
    limits.addAll(omitted);
    return new Lockdown(kind, options, image, python, limits);
  }

  /** The size of each in-memory file system, by its mount point. */
  Map<String, Long> memoryFolders(SandboxSpec spec) {
    Map<String, Long> folders = new LinkedHashMap<>(FileSpace.mounts(spec));
    if (options.workspaceOnDisk()) {
      folders.remove(WORKSPACE);
    }
    return folders;
  }

  CreateContainerCmd sandbox(DockerClient client, EnvironmentRequest request, String incarnation) {
    HostConfig host =
        confinement(request.spec()).withAutoRemove(true).withMounts(mounts(request.spec()));
    boolean offline = options.network() == null;
    if (offline) {
      host.withExtraHosts(HOST_NAME + ":127.0.0.1");
    } else {
      host.withNetworkMode(options.network());
    }
    return container(client, request, incarnation, host)
        .withEntrypoint(Supervisor.command(python))
        .withUser(USER + ":" + USER)
        .withHostName(HOST_NAME)
        .withEnv(
            options.variables().entrySet().stream()
                .map(variable -> variable.getKey() + "=" + variable.getValue())
                .toList())
        .withNetworkDisabled(offline && image.resolvesLocalhost())
        .withAttachStdin(true)
        .withAttachStdout(true)
        .withAttachStderr(true)
        .withStdinOpen(true)
        .withStdInOnce(true);
  }

  /**
   * A new volume belongs to root, and the engine has no setting for that. This container hands a
   * sandbox's over before the sandbox starts, and runs none of its code.
   */
  CreateContainerCmd workspaceHandover(
      DockerClient client, EnvironmentRequest request, String incarnation, String sandbox) {
    HostConfig host =
        confinement(request.spec())
            .withCapAdd(Capability.CHOWN)
            .withVolumesFrom(new VolumesFrom(sandbox));
    String program = "import os; os.chown('%s', %s, %s)".formatted(WORKSPACE, USER, USER);
    return container(client, request, incarnation, host)
        .withEntrypoint(python, "-I", "-S", "-c", program)
        .withUser("0:0")
        .withNetworkDisabled(true);
  }

  private CreateContainerCmd container(
      DockerClient client, EnvironmentRequest request, String incarnation, HostConfig host) {
    return client
        .createContainerCmd(image.id())
        .withName(ContainerRecord.name(incarnation))
        .withLabels(ContainerRecord.labels(request, incarnation))
        .withCmd(List.of())
        .withHealthcheck(new HealthCheck().withTest(List.of("NONE")))
        .withWorkingDir("/")
        // Podman's forced removal sends this signal first, and waits 10 s for it to work.
        .withStopSignal("SIGKILL")
        .withHostConfig(host);
  }

  private HostConfig confinement(SandboxSpec spec) {
    HostConfig host =
        HostConfig.newHostConfig()
            .withRuntime(options.ociRuntime())
            .withNetworkMode("none")
            .withIpcMode("private")
            .withReadonlyRootfs(true)
            .withCapDrop(Capability.ALL)
            .withSecurityOpts(List.of("no-new-privileges"))
            .withInit(false)
            .withLogConfig(new LogConfig(LogConfig.LoggingType.NONE))
            .withUlimits(List.of(new Ulimit("core", 0L, 0L)))
            .withTmpFs(temporaryFileSystems(spec));
    if (!omitted.contains(Limit.MEMORY)) {
      host.withMemory(spec.memoryBytes()).withMemorySwap(spec.memoryBytes());
    }
    if (!omitted.contains(Limit.CPU)) {
      // Unlike NanoCpus, a quota may exceed the engine's number of cores.
      host.withCpuPeriod(CPU_PERIOD_MICROS)
          .withCpuQuota(Math.round(spec.cpus() * CPU_PERIOD_MICROS));
    }
    if (!omitted.contains(Limit.PROCESSES)) {
      host.withPidsLimit((long) spec.processes());
    }
    return host;
  }

  private Map<String, String> temporaryFileSystems(SandboxSpec spec) {
    Map<String, String> mounts = new TreeMap<>();
    // Left alone, each VOLUME of the image would be writable disk with no bound.
    for (String volume : image.volumes()) {
      mounts.put(volume.replaceFirst("(?<=.)/+$", ""), kind.emptyTmpfs());
    }
    kind.unwantedMounts().forEach(folder -> mounts.put(folder, kind.emptyTmpfs()));
    mounts.remove(WORKSPACE);
    readOnlySources(spec).keySet().forEach(mounts::remove);
    // The supervisor makes the link /mnt/data here, and then takes away the right to write.
    mounts.put("/mnt", kind.ownedTmpfs(USER, 4096, 256) + ",noexec");
    memoryFolders(spec)
        .forEach(
            (folder, bytes) ->
                mounts.put(
                    folder, kind.ownedTmpfs(USER, bytes, FileSpace.inodes(bytes)) + ",exec"));
    return mounts;
  }

  /** Paths on the engine's machine, by their path in the sandbox. The spec's have the last word. */
  Map<String, String> readOnlySources(SandboxSpec spec) {
    Map<String, String> sources = new TreeMap<>(options.mounts());
    spec.dataSets()
        .forEach(data -> sources.put(data.target(), ContainerOptions.enginePath(data.source())));
    return sources;
  }

  void requireMountable(SandboxSpec spec) {
    Map<String, String> sources = readOnlySources(spec);
    sources.keySet().forEach(kind::requireMountable);
    sources.values().forEach(kind::requireMountable);
  }

  private List<Mount> mounts(SandboxSpec spec) {
    List<Mount> mounts = new ArrayList<>();
    readOnlySources(spec)
        .forEach(
            (target, source) ->
                mounts.add(
                    new Mount()
                        .withType(MountType.BIND)
                        .withSource(source)
                        .withTarget(target)
                        .withReadOnly(true)));
    if (options.workspaceOnDisk()) {
      mounts.add(
          new Mount()
              .withType(MountType.VOLUME)
              .withTarget(WORKSPACE)
              .withVolumeOptions(new VolumeOptions().withNoCopy(true)));
    }
    return mounts;
  }
}
