package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.lifecycle.SandboxKey;
import dev.langchain4j.sandbox.internal.lifecycle.Slot;
import dev.langchain4j.sandbox.internal.lifecycle.Surroundings;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the one slot of each key, and forgets those that hold nothing. */
final class Slots {
  /**
   * How many ended sandboxes are remembered, to tell their conversations, and how many ended runs.
   */
  private static final int REMEMBERED = 10_000;

  private final Surroundings surroundings;
  private final Map<SandboxKey, Slot> active = new HashMap<>();
  private final Map<SandboxKey, Slot> dormant = new LinkedHashMap<>();
  private final Set<Object> endedRuns = new LinkedHashSet<>();
  private boolean closed;

  Slots(Surroundings surroundings) {
    this.surroundings = surroundings;
  }

  synchronized Slot pin(SandboxKey key, @Nullable Slot own) {
    if (closed || (key.scope() == SandboxKey.Scope.RUN && endedRuns.contains(key.id()))) {
      throw Failures.closed();
    }
    Slot slot = own != null ? own : peek(key).orElseGet(() -> new Slot(key, surroundings));
    dormant.remove(key);
    active.put(key, slot);
    slot.enter();
    return slot;
  }

  void unpin(Slot slot) {
    slot.leave();
    retire(slot);
  }

  synchronized void retire(Slot slot) {
    if (slot.isVacant()
        && active.remove(slot.key(), slot)
        && slot.hasNews()
        && slot.key().scope() != SandboxKey.Scope.OWNED) {
      dormant.put(slot.key(), slot);
      trim(dormant.keySet());
    }
  }

  synchronized Optional<Slot> peek(SandboxKey key) {
    return Optional.ofNullable(active.get(key)).or(() -> Optional.ofNullable(dormant.get(key)));
  }

  synchronized List<Slot> active() {
    return List.copyOf(active.values());
  }

  /** A conversation's slots: its own, and its sub-agents'. */
  synchronized List<Slot> of(ChatMemoryId conversation) {
    return Stream.concat(active.values().stream(), dormant.values().stream())
        .filter(
            slot ->
                slot.key().scope() == SandboxKey.Scope.CONVERSATION
                    && slot.key().id().equals(conversation.value()))
        .toList();
  }

  /**
   * Also refuses the run's later calls: a tool may still be starting when its call is cancelled.
   */
  synchronized Optional<Slot> endRun(SandboxKey key) {
    endedRuns.add(key.id());
    trim(endedRuns);
    dormant.remove(key);
    return Optional.ofNullable(active.get(key));
  }

  /** Refuses all later calls, and returns the slots that are in use. */
  synchronized List<Slot> close() {
    closed = true;
    dormant.clear();
    return active();
  }

  private static void trim(Set<?> oldestFirst) {
    if (oldestFirst.size() > REMEMBERED) {
      oldestFirst.remove(oldestFirst.iterator().next());
    }
  }
}
