package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.slot.Slot;
import dev.langchain4j.sandbox.internal.slot.SlotLease;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the one slot of each key, and forgets those that hold nothing. */
final class SlotTable {
  /**
   * How many ended sandboxes are remembered, to tell their conversations, and how many ended runs.
   */
  private static final int REMEMBERED = 10_000;

  private final Slot.Settings settings;

  /** A slot is leased and retired inside this map's atomic updates, so no key ever has two. */
  private final ConcurrentHashMap<SandboxKey, Slot> active = new ConcurrentHashMap<>();

  private final Map<SandboxKey, Slot> withNews = LruMap.of(REMEMBERED);
  private final Map<SandboxKey, Boolean> endedRuns = LruMap.of(REMEMBERED);
  private volatile boolean closed;

  SlotTable(Slot.Settings settings) {
    this.settings = settings;
  }

  Slot newSlot(SandboxKey key) {
    return new Slot(key, settings);
  }

  /** An owned sandbox brings its own slot. */
  SlotLease lease(SandboxKey key, @Nullable Slot own) {
    find(key).ifPresent(known -> known.endIfDue(false));
    SlotLease[] lease = new SlotLease[1];
    active.compute(
        key,
        (same, present) -> {
          Slot slot = own != null ? own : present != null ? present : withNews.get(key);
          lease[0] = (slot != null ? slot : newSlot(key)).lease();
          return lease[0].slot();
        });
    // Checked last, so that whoever closes either sees this slot or is seen here.
    if (closed || (key.scope() == SandboxKey.Scope.RUN && endedRuns.containsKey(key))) {
      lease[0].close();
      throw Failures.closed();
    }
    return lease[0];
  }

  /** Lets time pass, and drops the slots that hold nothing. Those with news are remembered. */
  void tick() {
    active.values().forEach(slot -> slot.endIfDue(false));
    active.keySet().forEach(key -> active.computeIfPresent(key, this::retireIfVacant));
  }

  private @Nullable Slot retireIfVacant(SandboxKey key, Slot slot) {
    if (!slot.isVacant()) {
      return slot;
    }
    boolean news = slot.hasLoss() || !slot.pending().isEmpty();
    withNews.compute(
        key, (same, before) -> news && key.scope() != SandboxKey.Scope.OWNED ? slot : null);
    return null;
  }

  /** The key's slot if it has one, without making it busy. */
  Optional<Slot> find(SandboxKey key) {
    return Optional.ofNullable(active.get(key)).or(() -> Optional.ofNullable(withNews.get(key)));
  }

  List<Slot> active() {
    return List.copyOf(active.values());
  }

  /** The active slots, and those that only remember news. */
  List<Slot> all() {
    return Stream.concat(active().stream(), List.copyOf(withNews.values()).stream())
        .distinct()
        .toList();
  }

  /** A conversation's slots: its own, and its sub-agents'. */
  List<Slot> of(ChatMemoryId conversation) {
    return all().stream()
        .filter(slot -> slot.key().scope() == SandboxKey.Scope.CONVERSATION)
        .filter(slot -> slot.key().id().equals(conversation.value()))
        .toList();
  }

  /**
   * Also refuses the run's later calls: a tool may still be starting when its call is cancelled.
   */
  void endRun(SandboxKey key) {
    endedRuns.put(key, true);
    find(key).ifPresent(slot -> slot.close(EndCause.RUN_ENDED));
    withNews.remove(key);
  }

  void awaitTeardown(List<Slot> slots) {
    Slot.awaitTeardown(slots, settings.closeTimeout());
  }

  /** Ends every sandbox, waits for that, and refuses all later calls. */
  void close() {
    closed = true;
    List<Slot> slots = active();
    slots.forEach(slot -> slot.close(EndCause.CLOSED));
    awaitTeardown(slots);
    withNews.clear();
  }
}
