package dev.langchain4j.sandbox.internal.lifecycle;

import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.spi.Environment;

/** An environment with its seat in the registry. */
public interface Lease {
  Environment environment();

  String digest();

  /** Destroys the environment or detaches from it, then frees the seat. Never throws. */
  void end(EndCause cause);
}
