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
import java.io.File;
import java.nio.file.Path;
import java.util.EnumSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs code as a plain child process in a temporary folder. <b>It protects nothing:</b> the code
 * has the JVM's user, files and network, and no limit on memory, CPU, processes or disk. So it
 * accepts any limit. It is for trusted code and quick tests, on Linux and macOS.
 *
 * <p>It is thread-safe, may serve several registries and needs no closing.
 */
public final class UnisolatedRuntime implements SandboxRuntime {
  private static final Logger log = LoggerFactory.getLogger(UnisolatedRuntime.class);

  private final String python;
  private volatile @Nullable Interpreter interpreter;

  private UnisolatedRuntime(Builder builder) {
    python = builder.python;
  }

  /** Uses the {@code python3} on the PATH. */
  public static UnisolatedRuntime create() {
    return builder().build();
  }

  public static Builder builder() {
    return new Builder();
  }

  @Override
  public Capabilities prepare(SandboxSpec spec) {
    if (File.separatorChar != '/') {
      throw new SandboxException(
          Reason.UNSUPPORTED, "UnisolatedRuntime needs Linux or macOS. Use DockerRuntime, or WSL");
    }
    Supervisor probe = UnisolatedProcess.start(interpreter(), EnvironmentRequest.probe(spec));
    try {
      log.warn(
          "UnisolatedRuntime protects nothing: code runs with this user's files and network, and"
              + " with no limits. Use it only for code that you trust");
      return probe
          .describe(Capabilities.builder("UnisolatedRuntime"))
          .isolated(false)
          .networkOpen(true)
          .unenforced(EnumSet.allOf(SandboxSpec.Limit.class))
          .build();
    } finally {
      probe.environment().destroy();
    }
  }

  @Override
  public Environment acquire(EnvironmentRequest request) {
    return UnisolatedProcess.start(interpreter(), request).environment();
  }

  private Interpreter interpreter() {
    Interpreter found = interpreter;
    if (found == null) {
      found = Interpreter.locate(python);
      interpreter = found;
    }
    return found;
  }

  /** Builds an {@link UnisolatedRuntime}. The set-up is checked when a registry is built on it. */
  public static final class Builder {
    private String python = Interpreter.DEFAULT;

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

    public UnisolatedRuntime build() {
      return new UnisolatedRuntime(this);
    }
  }
}
