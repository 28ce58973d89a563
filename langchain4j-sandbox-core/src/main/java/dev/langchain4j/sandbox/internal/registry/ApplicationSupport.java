package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.kernel.EnvironmentKernel;
import dev.langchain4j.sandbox.spi.Capabilities;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives a sandbox its spec's packages and skills, and refuses what a runtime cannot supply. */
final class ApplicationSupport {
  private static final Logger log = LoggerFactory.getLogger(ApplicationSupport.class);

  private ApplicationSupport() {}

  static void check(SandboxSpec spec, Capabilities capabilities) {
    if (!spec.applicationCode().isEmpty() && capabilities.applicationFolder().isEmpty()) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          capabilities.name()
              + " cannot install the spec's Python packages and skills. Put them in its image, or use another runtime");
    }
    if (!spec.dataSets().isEmpty() && !capabilities.mountsDataSets()) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          capabilities.name()
              + " cannot mount the spec's data sets. Use setupUpload, DockerRuntime or NamespaceRuntime");
    }
  }

  /**
   * A sandbox that outlived a deployment gets what is new too, since its model is told of that. If
   * this fails there, as it does with an older supervisor, the conversation keeps its sandbox.
   */
  static void install(EnvironmentKernel kernel) {
    try {
      kernel.installApplicationCode();
    } catch (SandboxException | IllegalArgumentException e) {
      Failures.throwIfInterrupted();
      if (!kernel.info().attached()) {
        throw new SandboxException(
            Reason.START_FAILED,
            "The spec's packages and skills could not be installed. " + e.getMessage(),
            e);
      }
      log.warn("A running sandbox did not get new packages and skills: {}", e.getMessage());
    }
  }
}
