package dev.langchain4j.sandbox.samples;

import dev.langchain4j.sandbox.SandboxRegistry;
import java.io.IOException;

/** One thing that {@code scripts/demo NAME} shows. {@link Demos} has the list. */
interface Demo {
  void run(SandboxRegistry sandboxes, Options options, Transcript transcript) throws IOException;

  /** Sets up the registry that {@link #run} gets. */
  default void configure(SandboxRegistry.Builder registry, Options options, Transcript transcript) {
    registry.listener(transcript);
  }
}
