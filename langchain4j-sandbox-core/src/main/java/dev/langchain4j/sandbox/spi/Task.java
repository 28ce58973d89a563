package dev.langchain4j.sandbox.spi;

import dev.langchain4j.sandbox.Language;
import java.time.Duration;

/** One thing for an environment's kernels to do. The library implements it. */
public interface Task {
  /** How long past its timeout a task may take to report, before its environment counts as lost. */
  Duration GRACE = Duration.ofSeconds(8);

  /** What to do. An environment answers a kind that it does not know with an error. */
  enum Kind {
    /** Run the text as code. */
    CELL,
    /** Bind the named Python variable to the text, which is JSON. */
    SET_VARIABLE,
    /** Return the named Python variable as JSON. A {@code NameError} says that there is none. */
    GET_VARIABLE,
    /** Return {@code [{"name", "type", "shape"}]} as JSON. */
    LIST_VARIABLES,
    /**
     * Stream the Python namespace through {@link TaskSink#chunk}, and return an index as JSON. One
     * with the name {@code background} may be interrupted when another instance's task waits. The
     * text is a JSON array of the names that the store has. The index lists its own {@code names},
     * and as {@code unloaded} those stored ones that this process never loaded, bound or deleted.
     * The store keeps their values.
     */
    SAVE_VARIABLES,
    /**
     * Load what was saved. The text is its index. To one that has {@code names}, the library adds
     * all the {@code stored} names and, if only some are to be bound, the {@code wanted} ones.
     * Return {@code {"names", "skipped", "unloaded"}} as JSON.
     */
    RESTORE_VARIABLES
  }

  String id();

  Kind kind();

  Language language();

  /** The variable's or the save's name, or empty. */
  String name();

  /** The code or the JSON, or empty. */
  String text();

  Duration timeout();

  /** Whether anyone answers {@link TaskSink#input}. */
  boolean interactive();
}
