package dev.langchain4j.sandbox.local;

import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.SandboxSpec.Limit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * One sandbox's control group: a folder for each limit in version 1, and one for all in 2.
 *
 * @param cpuAccounting where version 1 counts CPU time, which may be a hierarchy of its own
 */
record Cgroup(Map<Limit, Folder> folders, Optional<Folder> cpuAccounting) {
  private static final List<String> COUNTERS_V2 =
      List.of("memory.events", "memory.max", "memory.current", "memory.peak", "cpu.stat");
  private static final List<String> MEMORY_COUNTERS_V1 =
      List.of(
          "memory.oom_control",
          "memory.limit_in_bytes",
          "memory.usage_in_bytes",
          "memory.max_usage_in_bytes");

  private static final long PERIOD_MICROS = 100_000;

  /** The kernel refuses a higher limit on processes. */
  private static final int MAX_PROCESSES = 1 << 22;

  /** A cgroup's folder, in the unified hierarchy (version 2) or in one of version 1. */
  record Folder(Path path, boolean unified) {
    Folder child(String name) {
      return new Folder(path.resolve(name), unified);
    }

    /** Never creates the file: a missing one means that the limit would not hold. */
    void write(String file, Object value) throws IOException {
      Files.writeString(path.resolve(file), value.toString(), WRITE, TRUNCATE_EXISTING);
    }

    /** For the files that a kernel without swap accounting lacks. */
    void writeIfPresent(String file, Object value) throws IOException {
      if (Files.exists(path.resolve(file))) {
        write(file, value);
      }
    }
  }

  void create(SandboxSpec spec) throws IOException {
    for (Folder folder : distinctFolders()) {
      Files.createDirectories(folder.path());
    }
    for (Map.Entry<Limit, Folder> entry : folders.entrySet()) {
      Folder folder = entry.getValue();
      switch (entry.getKey()) {
        case MEMORY -> limitMemory(folder, spec.memoryBytes());
        case CPU -> limitCpu(folder, Math.round(spec.cpus() * PERIOD_MICROS));
        case PROCESSES -> folder.write("pids.max", Math.min(spec.processes(), MAX_PROCESSES));
        case FILE_SPACE -> throw new IllegalArgumentException("No cgroup limits file space");
      }
    }
  }

  private List<Folder> distinctFolders() {
    return Stream.concat(folders.values().stream(), cpuAccounting.stream()).distinct().toList();
  }

  private static void limitMemory(Folder folder, long bytes) throws IOException {
    if (folder.unified()) {
      folder.write("memory.max", bytes);
      folder.writeIfPresent("memory.swap.max", 0);
    } else {
      folder.write("memory.limit_in_bytes", bytes);
      folder.writeIfPresent("memory.memsw.limit_in_bytes", bytes);
      folder.writeIfPresent("memory.swappiness", 0);
    }
  }

  private static void limitCpu(Folder folder, long micros) throws IOException {
    if (folder.unified()) {
      folder.write("cpu.max", micros + " " + PERIOD_MICROS);
    } else {
      folder.write("cpu.cfs_period_us", PERIOD_MICROS);
      folder.write("cpu.cfs_quota_us", Math.min(micros, inheritedQuota(folder.path())));
    }
  }

  /** Version 1 refuses a quota above an ancestor's, such as that of the JVM's container. */
  private static long inheritedQuota(Path folder) throws IOException {
    Path parent = folder.getParent();
    if (parent == null || !Files.exists(parent.resolve("cpu.cfs_quota_us"))) {
      return Long.MAX_VALUE;
    }
    long quota = number(parent.resolve("cpu.cfs_quota_us"));
    return quota < 0
        ? inheritedQuota(parent)
        : quota * PERIOD_MICROS / number(parent.resolve("cpu.cfs_period_us"));
  }

  private static long number(Path file) throws IOException {
    return Long.parseLong(Files.readAllLines(file).get(0).strip());
  }

  /**
   * The files to which a process with one thread writes 0 to join. Moving a thread through {@code
   * tasks} avoids a machine-wide lock that costs milliseconds.
   */
  List<Path> joinFiles() {
    return distinctFolders().stream()
        .map(folder -> folder.path().resolve(folder.unified() ? "cgroup.procs" : "tasks"))
        .toList();
  }

  /** The counters that this kernel has, each with the path at which the supervisor looks for it. */
  Map<Path, String> mounts() {
    Folder memory = folders.get(Limit.MEMORY);
    if (memory == null) {
      return Map.of();
    }
    Map<Path, String> mounts = new TreeMap<>();
    String place = memory.unified() ? "/sys/fs/cgroup/" : "/sys/fs/cgroup/memory/";
    for (String file : memory.unified() ? COUNTERS_V2 : MEMORY_COUNTERS_V1) {
      mounts.put(memory.path().resolve(file), place + file);
    }
    cpuAccounting.ifPresent(
        cpu ->
            mounts.put(
                cpu.path().resolve("cpuacct.usage"), "/sys/fs/cgroup/cpuacct/cpuacct.usage"));
    mounts.keySet().removeIf(Files::notExists);
    return mounts;
  }

  /** Returns whether it is gone. The kernel refuses while a process is in it. */
  boolean remove() {
    boolean gone = true;
    for (Folder folder : distinctFolders()) {
      try {
        Files.deleteIfExists(folder.path());
      } catch (IOException e) {
        gone = false;
      }
    }
    return gone;
  }
}
