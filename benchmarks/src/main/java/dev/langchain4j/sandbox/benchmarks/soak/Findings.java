package dev.langchain4j.sandbox.benchmarks.soak;

import java.io.PrintStream;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;

/** What went wrong in a soak. Thread-safe. */
final class Findings {
  private static final int DETAILS_OF_A_KIND = 10;

  enum Kind {
    WRONG_ANSWERS,
    UNANNOUNCED_LOSSES,
    /** Work that a handover, an eviction or SIGTERM lost. Only a soak with a store counts these. */
    LOSSES_WITH_NO_CRASH,
    /** Only a soak with a store deletes. */
    DELETED_DATA_THAT_RETURNED,
    HUNG_CALLS,
    LEFTOVER_CONTAINERS,
    LEFTOVER_THREADS,
    LEFTOVER_DESCRIPTORS;

    String label() {
      return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
  }

  private final Map<Kind, Integer> counts = new EnumMap<>(Kind.class);
  private final PrintStream details;

  Findings(PrintStream details) {
    this.details = details;
  }

  synchronized void add(Kind kind, String detail) {
    if (counts.merge(kind, 1, Integer::sum) <= DETAILS_OF_A_KIND) {
      details.println("Among the " + kind.label() + ": " + detail);
    }
  }

  synchronized int count(Kind kind) {
    return counts.getOrDefault(kind, 0);
  }

  synchronized void printCounts(Kind... kinds) {
    for (Kind kind : kinds) {
      details.println(kind.label() + ": " + count(kind));
    }
  }

  synchronized boolean isEmpty() {
    return counts.isEmpty();
  }
}
