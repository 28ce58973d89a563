package dev.langchain4j.sandbox.samples.web;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.docker.DockerRuntime;
import java.io.File;
import java.util.Arrays;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.opentest4j.TestAbortedException;

/** What the web tests need of this machine. A lack skips them, except in CI. */
final class Machine {
  private Machine() {}

  static SandboxRegistry sandboxes(UnaryOperator<SandboxRegistry.Builder> settings) {
    try {
      return settings
          .apply(SandboxRegistry.builder())
          .runtime(DockerRuntime.create())
          .application("web-test-" + UUID.randomUUID())
          .build();
    } catch (SandboxException e) {
      if (e.reason() != SandboxException.Reason.UNAVAILABLE) {
        throw e;
      }
      throw lacks(e.getMessage());
    }
  }

  static File program(String name) {
    return Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
        .map(folder -> new File(folder, name))
        .filter(File::canExecute)
        .findFirst()
        .orElseThrow(
            () -> lacks(name + " is not on the PATH. On Debian, scripts/test installs it."));
  }

  private static RuntimeException lacks(String what) {
    return "true".equals(System.getenv("CI"))
        ? new IllegalStateException(what)
        : new TestAbortedException(what);
  }
}
