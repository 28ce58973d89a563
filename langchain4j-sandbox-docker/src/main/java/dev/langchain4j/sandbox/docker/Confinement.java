package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.spi.Environment;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * What a cell finds when it looks at its own container, as {@code confinement.py} reports it. A
 * limit is null where the cell sees none.
 *
 * @param ids its user's and its group's
 * @param capabilities all its sets together, the bounding set included, as a bit mask
 * @param interfaces the network interfaces that are up, apart from the loopback
 * @param kernel as {@code uname -r} prints it
 * @param totalMemoryBytes what the kernel has, which under gVisor is the limit
 * @param swaps whether there is swap space that it may use
 * @param mounts by mount point, apart from the kernel's own file systems
 */
record Confinement(
    List<Long> ids,
    long capabilities,
    boolean noNewPrivileges,
    boolean coreDumps,
    List<String> interfaces,
    String kernel,
    long totalMemoryBytes,
    @Nullable Long memoryBytes,
    boolean swaps,
    @Nullable Double cpus,
    @Nullable Long processes,
    Map<String, Mount> mounts) {
  /** A mount that is not read-only may still not be {@code writable} for the sandbox's user. */
  record Mount(boolean readOnly, boolean writable, long bytes) {}

  static Confinement of(Environment trial, Duration timeout) {
    try {
      String program = IOUtils.toString(Confinement.class.getResource("confinement.py"), UTF_8);
      return Engine.JSON.readValue(TrialCell.run(trial, program, timeout), Confinement.class);
    } catch (IOException e) {
      throw new SandboxException(
          Reason.START_FAILED,
          "The trial container's report on its limits could not be read: " + Engine.explain(e),
          e);
    }
  }
}
