package dev.langchain4j.sandbox.docker;

import com.github.dockerjava.api.model.Info;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec.Limit;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** The two implementations of Docker's API, and what must be asked of each in its own way. */
enum EngineKind {
  DOCKER,
  PODMAN;

  static EngineKind of(Info engine) {
    return engine.getRawValues().containsKey("BuildahVersion") ? PODMAN : DOCKER;
  }

  static String defaultOciRuntime(Info engine) {
    return String.valueOf(engine.getRawValues().get("DefaultRuntime"));
  }

  /** Refuses the settings that Podman would accept and then not follow. */
  void requireSupport(Info engine, ContainerOptions options, boolean applicationsClient) {
    if (this == DOCKER) {
      return;
    }
    String runtime = options.ociRuntime();
    if (runtime != null && !runtime.equals(defaultOciRuntime(engine))) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "Podman ignores the choice of the OCI runtime %s and would use %s. Make it the runtime in the engine's containers.conf"
              .formatted(Messages.quote(runtime), defaultOciRuntime(engine)));
    }
    if (applicationsClient) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "Podman takes its detach keys out of a sandbox's input, and a DockerClient cannot turn that off. Leave client unset, and set DOCKER_HOST");
    }
  }

  /** The limits that the engine says it lacks. Podman says so of limits that it does enforce. */
  Set<Limit> missingLimits(Info engine) {
    Set<Limit> limits = EnumSet.noneOf(Limit.class);
    if (this == DOCKER) {
      Map.of("MemoryLimit", Limit.MEMORY, "CpuCfsQuota", Limit.CPU, "PidsLimit", Limit.PROCESSES)
          .forEach(
              (field, limit) -> {
                if (Objects.equals(engine.getRawValues().get(field), false)) {
                  limits.add(limit);
                }
              });
    }
    return limits;
  }

  /**
   * The tmpfs options for a folder that starts empty and belongs to the container's user. Podman
   * has no option for the number of files, so there only the memory limit bounds it.
   */
  String ownedTmpfs(String user, long bytes, long inodes) {
    String common = "rw,nosuid,nodev,mode=0755,size=" + bytes;
    return switch (this) {
      case DOCKER -> common + ",uid=" + user + ",gid=" + user + ",nr_inodes=" + inodes;
      case PODMAN -> common + ",U,notmpcopyup";
    };
  }

  /** The tmpfs options for a folder that stays empty. */
  String emptyTmpfs() {
    return "ro,noexec,nosuid,nodev,size=4096" + (this == PODMAN ? ",notmpcopyup" : "");
  }

  /**
   * Where the engine mounts something unless a mount is there already. Podman puts a tmpfs with no
   * size at the first two, and on Red Hat's systems the host's subscription keys at the third.
   */
  List<String> unwantedMounts() {
    return this == PODMAN ? List.of("/run", "/var/tmp", "/run/secrets") : List.of();
  }

  /** Podman joins a mount's fields with commas, and splits them again as CSV. */
  void requireMountable(String path) {
    if (this == PODMAN && path.matches("(?s).*[,\"\\n].*")) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "Podman cannot mount a path with a comma, a quote or a line break, such as %s. Rename it"
              .formatted(Messages.quote(path)));
    }
  }
}
