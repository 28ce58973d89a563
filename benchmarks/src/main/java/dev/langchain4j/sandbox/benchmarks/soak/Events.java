package dev.langchain4j.sandbox.benchmarks.soak;

import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What a soak with a store has been through. It shows too little unless each kind happened. */
final class Events {
  enum Kind {
    CELLS_ANSWERED,
    UPLOADS,
    DELETIONS,
    HANDOVERS_BETWEEN_LIVE_JVMS,
    CONTAINERS_KILLED,
    WORKERS_KILLED,
    ENGINE_RESTARTS,
    JVMS_KILLED,
    JVMS_TERMINATED,
    ANNOUNCED_LOSSES_OF_CELLS,
    ANNOUNCED_LOSSES_OF_UPLOADS;

    String label() {
      return name().toLowerCase(Locale.ROOT).replace('_', ' ').replace("jvm", "JVM");
    }
  }

  private final Map<Kind, Integer> counts = new EnumMap<>(Kind.class);

  synchronized void add(Kind kind) {
    counts.merge(kind, 1, Integer::sum);
  }

  synchronized int count(Kind kind) {
    return counts.getOrDefault(kind, 0);
  }

  synchronized List<Kind> neverHappened() {
    return Arrays.stream(Kind.values()).filter(kind -> !counts.containsKey(kind)).toList();
  }
}
