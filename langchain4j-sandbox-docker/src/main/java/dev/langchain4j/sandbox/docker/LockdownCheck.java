package dev.langchain4j.sandbox.docker;

import static java.util.Objects.requireNonNullElse;

import com.github.dockerjava.api.model.HostConfig;
import com.github.dockerjava.api.model.Info;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.SandboxSpec.Limit;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compares what the trial container found with what was asked for, since an engine may accept a
 * setting and then drop it. Missing isolation is refused, and a missing limit is reported.
 *
 * @param recorded the engine's word, which counts only for what cannot be seen from inside
 */
record LockdownCheck(
    Lockdown lockdown,
    SandboxSpec spec,
    Confinement found,
    Info engine,
    Supplier<HostConfig> recorded) {
  private static final Logger log = LoggerFactory.getLogger(LockdownCheck.class);
  private static final Pattern WITH_OWN_KERNEL = Pattern.compile("runsc|gvisor|kata");

  /** Allows for rounding to pages, and of a quota by systemd. */
  private static final double TOLERANCE = 1.02;

  void requireIsolation() {
    List<String> faults = new ArrayList<>();
    checkPrivileges(faults);
    checkMounts(faults);
    checkOciRuntime(faults);
    if (lockdown.options().network() == null && !found.interfaces().isEmpty()) {
      faults.add("it has the network interfaces " + found.interfaces());
    }
    if (!faults.isEmpty()) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "The engine did not isolate the trial container as asked: %s. Check the engine's defaults and any proxy or plugin before it, or use another engine"
              .formatted(Messages.line(String.join("; ", faults), 1000)));
    }
  }

  private void checkPrivileges(List<String> faults) {
    if (!found.ids().stream().map(String::valueOf).allMatch(Lockdown.USER::equals)) {
      faults.add("it has the user and group ids %s, not %s".formatted(found.ids(), Lockdown.USER));
    }
    if (found.capabilities() != 0) {
      faults.add("it has the capabilities %x".formatted(found.capabilities()));
    }
    if (!found.noNewPrivileges()) {
      faults.add("it may gain privileges");
    }
    if (found.coreDumps()) {
      faults.add("it may dump core");
    }
  }

  private void checkMounts(List<String> faults) {
    Set<String> data = lockdown.readOnlySources(spec).keySet();
    Set<String> own = lockdown.memoryFolders(spec).keySet();
    found
        .mounts()
        .forEach(
            (path, mount) -> {
              if (path.equals("/") || data.contains(path)) {
                if (!mount.readOnly()) {
                  faults.add(path + " is not read-only");
                }
              } else if (mount.writable()
                  && data.stream().anyMatch(folder -> path.startsWith(folder + "/"))) {
                log.warn(
                    "Sandboxes can write to {}, and so reach each other: before Docker 25, a file system below a read-only mount keeps its own permissions. Mount it read-only on the engine's machine",
                    Messages.line(path, 200));
              } else if (mount.writable()
                  && !own.contains(path)
                  && !List.of(Lockdown.WORKSPACE, "/mnt").contains(path)) {
                faults.add("it can write to " + path);
              }
            });
  }

  private void checkOciRuntime(List<String> faults) {
    String chosen = lockdown.options().ociRuntime();
    if (chosen == null) {
      return;
    }
    // Podman records no name, and uses its default.
    String used =
        lockdown.kind() == EngineKind.PODMAN
            ? EngineKind.defaultOciRuntime(engine)
            : recorded.get().getRuntime();
    if (WITH_OWN_KERNEL.matcher(chosen).find() && !hasOwnKernel()) {
      faults.add("it runs on the engine's kernel, not on that of " + chosen);
    } else if (!chosen.equals(used)) {
      faults.add("its OCI runtime is %s, not %s".formatted(used, chosen));
    }
  }

  private boolean hasOwnKernel() {
    return !found.kernel().equals(engine.getKernelVersion());
  }

  Set<Limit> unenforced() {
    Set<Limit> limits = EnumSet.noneOf(Limit.class);
    limits.addAll(lockdown.omitted());
    // A kernel such as gVisor's is itself in the limited cgroup, which it does not show.
    boolean hidden = hasOwnKernel();
    if (!holds(found.memoryBytes(), spec.memoryBytes())
        && !(hidden && holds(found.totalMemoryBytes(), spec.memoryBytes()))) {
      limits.add(Limit.MEMORY);
    } else if (found.swaps()) {
      log.warn("The engine does not limit swap, so a sandbox can use it beyond its memory limit");
    }
    if (!holds(found.cpus(), spec.cpus()) && !(hidden && holds(recordedCpus(), spec.cpus()))) {
      limits.add(Limit.CPU);
    }
    if (!holds(found.processes(), spec.processes())
        && !(hidden && holds(recorded.get().getPidsLimit(), spec.processes()))) {
      limits.add(Limit.PROCESSES);
    }
    if (lockdown.options().workspaceOnDisk() || !boundsFolders()) {
      limits.add(Limit.FILE_SPACE);
    }
    return limits;
  }

  private double recordedCpus() {
    return (double) requireNonNullElse(recorded.get().getCpuQuota(), 0L)
        / Lockdown.CPU_PERIOD_MICROS;
  }

  private boolean boundsFolders() {
    return lockdown.memoryFolders(spec).entrySet().stream()
        .allMatch(
            folder -> {
              Confinement.Mount mount = found.mounts().get(folder.getKey());
              return mount != null && holds(mount.bytes(), folder.getValue());
            });
  }

  private static boolean holds(@Nullable Number limit, Number asked) {
    return limit != null
        && limit.doubleValue() > 0
        && limit.doubleValue() <= asked.doubleValue() * TOLERANCE;
  }
}
