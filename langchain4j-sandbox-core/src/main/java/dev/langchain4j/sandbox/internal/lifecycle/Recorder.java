package dev.langchain4j.sandbox.internal.lifecycle;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.CellInfo;
import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.Execution;
import org.jspecify.annotations.Nullable;

/** Hears, in order, all that changes a sandbox's state. No method throws. */
public interface Recorder {
  /** Uploads and values up to this size are recorded with their content, so that they replay. */
  int MAX_CONTENT_BYTES = 4 << 20;

  void submitted(Owner owner, CellInfo cell, String approval);

  void executed(Owner owner, Execution execution, String approval);

  void uploaded(Owner owner, String path, long size, byte @Nullable [] content);

  void deleted(Owner owner, String path);

  void variableSet(Owner owner, String name, String json);

  /** A call was denied, or waits for a person. */
  void decided(Owner owner, Cell cell, String decision);

  /** The code asked for a host or a package. */
  void reached(Owner owner, String target, String decision);

  void calledJavaTool(Owner owner, String call, String outcome);

  void ended(Owner owner, EndCause cause);
}
