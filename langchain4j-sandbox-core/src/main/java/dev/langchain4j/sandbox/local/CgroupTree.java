package dev.langchain4j.sandbox.local;

import dev.langchain4j.sandbox.SandboxSpec.Limit;
import dev.langchain4j.sandbox.local.Cgroup.Folder;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The places where this JVM may make cgroups. They are below its own, so that sandboxes stay within
 * whatever limits the application was given.
 *
 * @param cpuAccounting the place in version 1's hierarchy that counts CPU time
 */
record CgroupTree(Map<Limit, Folder> parents, Optional<Folder> cpuAccounting) {
  private static final Logger log = LoggerFactory.getLogger(CgroupTree.class);
  private static final Map<Limit, String> CONTROLLERS =
      Map.of(Limit.MEMORY, "memory", Limit.CPU, "cpu", Limit.PROCESSES, "pids");
  private static final String PREFIX = "langchain4j-sandbox-";
  private static final String JVM_LEAF = PREFIX + "jvm";
  private static final Pattern SANDBOX = Pattern.compile(PREFIX + "(\\d{1,10})-[0-9a-f-]+");

  /** Far longer than from making a cgroup to joining it. It covers a reused process id. */
  private static final Duration ABANDONED_AFTER = Duration.ofMinutes(10);

  /**
   * Reads {@code cgroup}, {@code mountinfo} and {@code root} in a folder like {@code /proc/self}.
   */
  static synchronized CgroupTree of(Path process) {
    Map<Limit, Folder> parents = new EnumMap<>(Limit.class);
    CONTROLLERS.forEach(
        (limit, controller) ->
            parentFor(process, controller).ifPresent(folder -> parents.put(limit, folder)));
    return new CgroupTree(parents, parentFor(process, "cpuacct"));
  }

  private static Optional<Folder> parentFor(Path process, String controller) {
    try {
      Optional<Folder> own = ownFolder(process, controller);
      if (own.isPresent()
          && Files.isWritable(own.get().path())
          && new SystemdDelegation(process.resolve("root")).allowsChildrenOf(own.get().path())) {
        return usable(own.get(), controller);
      }
    } catch (IOException e) {
      log.debug("The {} cgroup controller cannot be used", controller, e);
    }
    return Optional.empty();
  }

  private static Optional<Folder> ownFolder(Path process, String controller) throws IOException {
    List<String> memberships = Files.readAllLines(process.resolve("cgroup"));
    Optional<Path> version1 = membership(memberships, controller);
    Optional<Path> own = version1.or(() -> membership(memberships, ""));
    if (own.isEmpty()) {
      return Optional.empty();
    }
    for (String line : Files.readAllLines(process.resolve("mountinfo"))) {
      List<String> fields = List.of(line.split(" "));
      String type = fields.get(fields.indexOf("-") + 1);
      List<String> options = List.of(fields.get(fields.size() - 1).split(","));
      boolean matches =
          version1.isPresent()
              ? type.equals("cgroup") && options.contains(controller)
              : type.equals("cgroup2");
      if (matches && own.get().startsWith(fields.get(3))) {
        Path below = Path.of(fields.get(3)).relativize(own.get());
        return Optional.of(new Folder(Path.of(fields.get(4)).resolve(below), version1.isEmpty()));
      }
    }
    return Optional.empty();
  }

  private static Optional<Path> membership(List<String> lines, String controller) {
    return lines.stream()
        .map(line -> line.split(":", 3))
        .filter(fields -> List.of(fields[1].split(",")).contains(controller))
        .map(fields -> Path.of(fields[2]))
        .findFirst();
  }

  private static Optional<Folder> usable(Folder own, String controller) throws IOException {
    if (!own.unified()) {
      boolean hasQuota = Files.exists(own.path().resolve("cpu.cfs_quota_us"));
      return Optional.of(own).filter(folder -> hasQuota || !controller.equals("cpu"));
    }
    Folder parent =
        own.path().endsWith(JVM_LEAF)
            ? new Folder(own.path().resolve("..").normalize(), true)
            : own;
    if (!words(parent, "cgroup.controllers").contains(controller)) {
      return Optional.empty();
    }
    if (!words(parent, "cgroup.subtree_control").contains(controller)) {
      if (!moveJvmToLeaf(parent)) {
        return Optional.empty();
      }
      parent.write("cgroup.subtree_control", "+" + controller);
    }
    return Optional.of(parent);
  }

  /**
   * In version 2, a cgroup other than the root can limit its children only while it holds no
   * process. So the JVM moves to a leaf, unless other programs share the cgroup.
   */
  private static boolean moveJvmToLeaf(Folder parent) throws IOException {
    boolean root = !Files.exists(parent.path().resolve("cgroup.type"));
    List<String> members = root ? List.of() : words(parent, "cgroup.procs");
    ProcessHandle jvm = ProcessHandle.current();
    Set<String> ours =
        Stream.concat(Stream.of(jvm), jvm.descendants())
            .map(process -> Long.toString(process.pid()))
            .collect(Collectors.toSet());
    if (!ours.containsAll(members)) {
      return false;
    }
    for (String member : members) {
      Path leaf = Files.createDirectories(parent.path().resolve(JVM_LEAF));
      Files.writeString(leaf.resolve("cgroup.procs"), member);
    }
    return true;
  }

  private static List<String> words(Folder folder, String file) throws IOException {
    return Files.readAllLines(folder.path().resolve(file)).stream()
        .flatMap(line -> Stream.of(line.split(" ")))
        .filter(word -> !word.isEmpty())
        .toList();
  }

  Set<Limit> unenforced() {
    Set<Limit> limits = EnumSet.copyOf(CONTROLLERS.keySet());
    limits.removeAll(parents.keySet());
    return limits;
  }

  /** A new name, which says whose it is, for {@link #sweep}. */
  static String newName() {
    return PREFIX + ProcessHandle.current().pid() + "-" + UUID.randomUUID();
  }

  /** The cgroup of this name, which need not exist yet. */
  Cgroup cgroup(String name) {
    Map<Limit, Folder> folders = new EnumMap<>(Limit.class);
    parents.forEach((limit, parent) -> folders.put(limit, parent.child(name)));
    return new Cgroup(folders, cpuAccounting.map(parent -> parent.child(name)));
  }

  /** Removes the empty cgroups that dead JVMs left, and returns how many. */
  int sweep() {
    Set<String> abandoned = new HashSet<>();
    for (Folder parent :
        Stream.concat(parents.values().stream(), cpuAccounting.stream()).toList()) {
      try (DirectoryStream<Path> children = Files.newDirectoryStream(parent.path(), PREFIX + "*")) {
        for (Path child : children) {
          if (isAbandoned(child)) {
            abandoned.add(child.getFileName().toString());
          }
        }
      } catch (IOException e) {
        log.warn("Could not look for abandoned cgroups in {}: {}", parent.path(), e.toString());
      }
    }
    return (int) abandoned.stream().filter(name -> cgroup(name).remove()).count();
  }

  private static boolean isAbandoned(Path folder) {
    Matcher name = SANDBOX.matcher(folder.getFileName().toString());
    Instant made = Instant.ofEpochMilli(folder.toFile().lastModified());
    return name.matches()
        && (ProcessHandle.of(Long.parseLong(name.group(1))).isEmpty()
            || made.plus(ABANDONED_AFTER).isBefore(Instant.now()));
  }
}
