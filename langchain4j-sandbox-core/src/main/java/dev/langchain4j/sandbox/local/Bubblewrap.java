package dev.langchain4j.sandbox.local;

import dev.langchain4j.sandbox.DataSet;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Resources;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.spi.supervisor.FileSpace;
import dev.langchain4j.sandbox.spi.supervisor.Supervisor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The command line that starts a supervisor in namespaces of its own. */
final class Bubblewrap {
  private static final Pattern VERSION = Pattern.compile("bubblewrap (\\d{1,4})\\.(\\d{1,4})");

  /** {@code --disable-userns} came in 0.8.0, the last of the options used here. */
  private static final int MIN_MINOR_VERSION = 8;

  private static final String ADVICE =
      "NamespaceRuntime needs bubblewrap 0.8.0 or later: install the package bubblewrap, or use"
          + " DockerRuntime";

  // --unshare-all would go on without the user and cgroup namespaces where it cannot have them.
  private static final List<String> ISOLATION_OPTIONS =
      List.of(
          """
          --unshare-user --unshare-ipc --unshare-pid --unshare-net --unshare-uts --unshare-cgroup
          --disable-userns --uid 1000 --gid 1000 --cap-drop ALL --hostname sandbox
          --as-pid-1 --new-session --die-with-parent --clearenv --proc /proc --dev /dev
          """
              .split("\\s+"));

  private static final Map<String, String> GENERATED_FILES =
      Map.of(
          "/etc/passwd", "sandbox:x:1000:1000:sandbox:/tmp/home:/bin/bash\n",
          "/etc/group", "sandbox:x:1000:\n",
          "/etc/hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n",
          "/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n");

  private final Path program;
  private final List<String> launcher;
  private final List<String> hostFiles;
  private final String python;

  private Bubblewrap(Path program, Interpreter interpreter) {
    this.program = program;
    String launch = Resources.text(Bubblewrap.class, "launch.py");
    launcher = List.of(interpreter.executable().toString(), "-I", "-S", "-Xutf8", "-c", launch);
    HostMounts mounts =
        new HostMounts(interpreter, node(), Path.of(System.getProperty("user.home")));
    hostFiles = mounts.options();
    python = mounts.python();
  }

  static Bubblewrap locate(String bwrap, String python) {
    Path program = HostPrograms.require(bwrap, ADVICE);
    String answer = HostPrograms.run(program.toString(), "--version").text();
    Matcher version = VERSION.matcher(answer);
    if (!version.find()
        || (version.group(1).equals("0")
            && Integer.parseInt(version.group(2)) < MIN_MINOR_VERSION)) {
      throw new SandboxException(
          Reason.UNAVAILABLE,
          program + " gives its version as " + Text.line(answer, 200) + ". " + ADVICE);
    }
    return new Bubblewrap(program, Interpreter.locate(python));
  }

  /** The one on the PATH may be a version manager's shim, which would not work inside. */
  private static Optional<Path> node() {
    return HostPrograms.find("node")
        .map(node -> HostPrograms.run(node.toString(), "-p", "process.execPath"))
        .filter(answer -> answer.succeeded() && answer.lastLine().startsWith("/"))
        .map(answer -> Path.of(answer.lastLine()));
  }

  List<String> command(SandboxSpec spec, Cgroup cgroup) throws IOException {
    List<String> line = new ArrayList<>(launcher);
    cgroup.joinFiles().forEach(file -> line.add(file.toString()));
    Collections.addAll(line, "--", program.toString());
    line.addAll(ISOLATION_OPTIONS);
    FileSpace.mounts(spec)
        .forEach(
            (path, bytes) ->
                Collections.addAll(
                    line,
                    "--room",
                    bytes.toString(),
                    Long.toString(FileSpace.inodes(bytes)),
                    path));
    line.addAll(hostFiles); // After /tmp, which may hold the interpreter.
    GENERATED_FILES.forEach((path, content) -> Collections.addAll(line, "--text", content, path));
    cgroup
        .mounts()
        .forEach((file, path) -> Collections.addAll(line, "--ro-bind", file.toString(), path));
    for (DataSet data : spec.dataSets()) {
      Collections.addAll(line, "--ro-bind", realPathOf(data), data.target());
    }
    Collections.addAll(line, "--symlink", "/workspace", "/mnt/data", "--chdir", "/workspace");
    // Both are file systems in memory with no size limit.
    Collections.addAll(line, "--remount-ro", "/dev", "--remount-ro", "/", "--");
    line.addAll(Supervisor.command(python));
    return line;
  }

  /**
   * The launcher must see the real folders above it, to know whether the user nobody gets there.
   */
  private static String realPathOf(DataSet data) throws IOException {
    try {
      return data.source().toRealPath().toString();
    } catch (IOException e) {
      throw new IOException("the data set " + data.target() + " cannot be mounted: " + e, e);
    }
  }

  /** Adds advice to a failed start, where bubblewrap's own message gives none. */
  static SandboxException explain(SandboxException failure) {
    String message = String.valueOf(failure.getMessage());
    if (Pattern.compile("bwrap: .*(namespace|uid map|loopback|mount proc)")
        .matcher(message)
        .find()) {
      return new SandboxException(
          Reason.UNAVAILABLE,
          message
              + "\nThis host does not let the sandbox's user make namespaces. Check the sysctls"
              + " user.max_user_namespaces and kernel.unprivileged_userns_clone; on Ubuntu 24.04"
              + " and later, give bwrap an AppArmor profile that allows userns. A container's"
              + " default profile forbids them too. Or use DockerRuntime",
          failure);
    }
    if (message.contains("Permission denied")) {
      return new SandboxException(
          Reason.START_FAILED,
          message
              + "\nIf the JVM is root, the sandbox runs as the user nobody, who must be able to"
              + " read the interpreter's own folders (chmod -R o+rX) and to run bwrap",
          failure);
    }
    return failure;
  }
}
