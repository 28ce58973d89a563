package dev.langchain4j.sandbox.local;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.sandbox.spi.supervisor.Supervisor;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs each sandbox in Linux namespaces of its own, through bubblewrap 0.8.0 or later, with no
 * daemon and no image. The code has no network and no privileges. Of the host's files it sees only
 * the interpreter, its packages, and the system's programs, libraries and fonts, and the spec's
 * data sets, all read-only.
 *
 * <p>Memory, CPU and processes are limited through cgroups, where the JVM may make them below its
 * own. Elsewhere those limits are {@linkplain Capabilities#unenforced() unenforced}, and a spec
 * that sets one is refused. Under systemd its unit needs {@code Delegate=yes}, even as root. Under
 * cgroup v2 the JVM must have a cgroup to itself, and is moved to a child of that.
 *
 * <p>It is thread-safe, may serve several registries and needs no closing.
 */
public final class NamespaceRuntime implements SandboxRuntime {
  private static final Logger log = LoggerFactory.getLogger(NamespaceRuntime.class);

  private final String python;
  private final String bwrap;
  private volatile @Nullable Host host;

  private record Host(Bubblewrap bubblewrap, CgroupTree cgroups) {}

  private NamespaceRuntime(Builder builder) {
    python = builder.python;
    bwrap = builder.bwrap;
  }

  /** Uses the {@code python3} on the PATH, with the packages that it has. */
  public static NamespaceRuntime create() {
    return builder().build();
  }

  public static Builder builder() {
    return new Builder();
  }

  @Override
  public Capabilities prepare(SandboxSpec spec) {
    sweep();
    Supervisor probe = start(EnvironmentRequest.probe(spec));
    try {
      if (!host().cgroups.unenforced().isEmpty()) {
        log.info(
            "This JVM may not make cgroups for {}. To let it, start it with 'systemd-run --user"
                + " --scope -p Delegate=yes' (as root, without --user), or set Delegate=yes in its service",
            host().cgroups.unenforced());
      }
      return probe
          .describe(Capabilities.builder("NamespaceRuntime"))
          .unenforced(host().cgroups.unenforced())
          .mountsDataSets(true)
          .build();
    } finally {
      probe.environment().destroy();
    }
  }

  @Override
  public Environment acquire(EnvironmentRequest request) {
    return start(request).environment();
  }

  /** A dead JVM leaves no process, only empty cgroups. */
  @Override
  public int sweep() {
    return host().cgroups.sweep();
  }

  private Supervisor start(EnvironmentRequest request) {
    return NamespaceProcess.start(host().bubblewrap, host().cgroups, request);
  }

  private Host host() {
    Host found = host;
    if (found == null) {
      String system = System.getProperty("os.name");
      if (!system.equals("Linux")) {
        throw new SandboxException(
            Reason.UNAVAILABLE,
            "NamespaceRuntime needs Linux, but this is " + system + ". Use DockerRuntime");
      }
      found = new Host(Bubblewrap.locate(bwrap, python), CgroupTree.of(Path.of("/proc/self")));
      host = found;
    }
    return found;
  }

  /** Builds a {@link NamespaceRuntime}. The set-up is checked when a registry is built on it. */
  public static final class Builder {
    private String python = Interpreter.DEFAULT;
    private String bwrap = "bwrap";

    private Builder() {}

    /** Python 3.10 or later: a name on the PATH, or a path. Default: python3. */
    public Builder python(String python) {
      this.python = Checks.notBlank(python, "python");
      return this;
    }

    /** Python 3.10 or later, such as a virtual environment's {@code bin/python}. */
    public Builder python(Path python) {
      return python(Checks.notNull(python, "python").toAbsolutePath().toString());
    }

    /** For tests, which cannot change the JVM's PATH. */
    Builder bubblewrap(Path program) {
      bwrap = program.toString();
      return this;
    }

    public NamespaceRuntime build() {
      return new NamespaceRuntime(this);
    }
  }
}
