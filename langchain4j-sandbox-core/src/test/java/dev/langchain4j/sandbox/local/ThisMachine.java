package dev.langchain4j.sandbox.local;

import static dev.langchain4j.sandbox.contract.Prerequisites.python;
import static dev.langchain4j.sandbox.contract.Prerequisites.require;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.Capabilities;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** What the local runtimes' tests need of the host. A lack skips a test, or fails it in CI. */
public final class ThisMachine {
  private static NamespaceRuntime runtime;
  private static Capabilities namespaces;

  private ThisMachine() {}

  static UnisolatedRuntime unisolated() {
    return UnisolatedRuntime.builder().python(python()).build();
  }

  /** All tests share it, since a new runtime first runs several programs to look at the host. */
  public static synchronized NamespaceRuntime namespaces() {
    if (namespaces == null) {
      runtime = NamespaceRuntime.builder().python(python()).build();
      try {
        namespaces = runtime.prepare(SandboxSpec.defaults());
      } catch (SandboxException e) {
        require(e.reason() != SandboxException.Reason.UNAVAILABLE, e.getMessage());
        throw e;
      }
    }
    return runtime;
  }

  static synchronized NamespaceRuntime namespacesWithCgroups() {
    namespaces();
    require(
        namespaces.unenforced().isEmpty(),
        "This JVM may not make cgroups for " + namespaces.unenforced());
    return runtime;
  }

  /** Writes a shell script that stands in for a program. */
  static Path program(Path file, String script) throws IOException {
    require(File.separatorChar == '/', "The local runtimes need Linux or macOS");
    Files.writeString(file, "#!/bin/sh\n" + script + "\n");
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
  }
}
