package dev.langchain4j.sandbox.local;

import static dev.langchain4j.sandbox.contract.Prerequisites.python;
import static dev.langchain4j.sandbox.contract.Prerequisites.require;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.SandboxSpec.Limit;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.sandbox.spi.supervisor.FileSpace;
import dev.langchain4j.sandbox.spi.supervisor.Supervisor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * Shows the supervisor a cgroup with {@code memory.oom.group} set, as a Kubernetes node does.
 *
 * <p>Version 1 has no such setting. There the real limit and counters appear under their names in
 * version 2, and any kill that the kernel counts stands for the end of the sandbox.
 */
final class GroupKillRuntime implements SandboxRuntime {
  /** The kernel's count of kills, inside the sandbox. */
  static final String EVENTS = "/sys/fs/cgroup/memory.events";

  private static final Map<String, String> VERSION_1_NAMES =
      Map.of(
          "memory.current", "memory.usage_in_bytes",
          "memory.max", "memory.limit_in_bytes",
          "memory.stat", "memory.stat",
          "memory.events", "memory.oom_control");

  private final Cgroup.Folder parent =
      CgroupTree.of(Path.of("/proc/self")).parents().get(Limit.MEMORY);
  private final Path disk;

  /** The folder, which must not be in memory, is {@code /mnt/disk} in each sandbox. */
  GroupKillRuntime(Path disk) {
    ThisMachine.namespacesWithCgroups();
    require(parent != null, "This JVM may not make a cgroup for memory");
    this.disk = disk;
  }

  @Override
  public Capabilities prepare(SandboxSpec spec) {
    Supervisor probe = start(EnvironmentRequest.probe(spec));
    try {
      return probe.describe(Capabilities.builder("GroupKillRuntime")).build();
    } finally {
      probe.environment().destroy();
    }
  }

  @Override
  public Environment acquire(EnvironmentRequest request) {
    return start(request).environment();
  }

  private Supervisor start(EnvironmentRequest request) {
    String id = UUID.randomUUID().toString();
    Cgroup.Folder folder =
        parent.child("langchain4j-sandbox-" + ProcessHandle.current().pid() + "-" + id);
    Cgroup cgroup = new Cgroup(Map.of(Limit.MEMORY, folder), Optional.empty());
    try {
      cgroup.create(request.spec());
      List<String> command = new ArrayList<>(List.of("sh", "-c", "echo 0 >$0 && exec \"$@\""));
      command.add(cgroup.joinFiles().get(0).toString());
      add(command, "bwrap --unshare-all --as-pid-1 --cap-drop ALL");
      add(command, "--ro-bind / / --proc /proc --dev /dev --tmpfs /mnt");
      Collections.addAll(command, "--bind", disk.toString(), "/mnt/disk");
      List<String> mounts = new ArrayList<>();
      FileSpace.mounts(request.spec())
          .forEach(
              (path, bytes) -> {
                mounts.add("/mnt" + path);
                add(command, "--size " + bytes + " --tmpfs /mnt" + path);
              });
      add(command, "--setenv TMPDIR /mnt/tmp");
      showCgroup(folder, command);
      command.addAll(Supervisor.command(python().toString()));
      Process process = new ProcessBuilder(command).start();
      return Supervisor.builder(request, id)
          .workspace("/mnt/workspace", List.of())
          .memoryFolders(mounts)
          .connect(
              process,
              () -> {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                process.destroyForcibly();
                await().until(cgroup::remove);
              });
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void showCgroup(Cgroup.Folder folder, List<String> command) throws IOException {
    if (folder.unified()) {
      folder.write("memory.oom.group", 1);
      Collections.addAll(command, "--ro-bind", folder.path().toString(), "/sys/fs/cgroup");
      return;
    }
    add(command, "--tmpfs /sys/fs/cgroup");
    Path on = Files.writeString(disk.resolve("on"), "1\n");
    Collections.addAll(command, "--ro-bind", on.toString(), "/sys/fs/cgroup/memory.oom.group");
    VERSION_1_NAMES.forEach(
        (name, real) ->
            Collections.addAll(
                command,
                "--ro-bind",
                folder.path().resolve(real).toString(),
                "/sys/fs/cgroup/" + name));
  }

  private static void add(List<String> command, String words) {
    Collections.addAll(command, words.split(" "));
  }
}
