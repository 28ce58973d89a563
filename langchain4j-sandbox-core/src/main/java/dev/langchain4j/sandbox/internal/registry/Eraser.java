package dev.langchain4j.sandbox.internal.registry;

import static java.util.Objects.requireNonNull;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.EndCause;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.coordination.RecordGroups;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.slot.Slot;
import dev.langchain4j.sandbox.internal.slot.SlotLease;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Deletes conversations and runs, live or only stored. It first closes the fences of the calls that
 * are under way, on every instance, so nothing that it removes is written again. It removes the
 * index records last, so a deletion that fails can be repeated.
 */
final class Eraser {
  private final Registry registry;
  private final Stores stores;
  private final SlotTable slots;
  private final Inventory inventory;
  private final Consumer<Deletion> watchers;

  Eraser(Registry registry, Inventory inventory, Consumer<Deletion> watchers) {
    this.registry = registry;
    this.inventory = inventory;
    this.watchers = watchers;
    stores = registry.stores();
    slots = registry.slots();
  }

  void delete(SandboxKey conversation) {
    delete(Map.of(stores.nameOf(conversation), conversation), metadata -> false);
  }

  /** Returns how many conversations and runs had the metadata. */
  int delete(String key, String value) {
    Predicate<Map<String, String>> matches = metadata -> value.equals(metadata.get(key));
    Map<String, SandboxKey> owners = new TreeMap<>();
    Failures.io("search the store", () -> stores.index().ownersWith(key, value))
        .forEach(name -> owners.put(name, stores.keyNamed(name)));
    slots.active().stream()
        .filter(slot -> slot.info().map(SandboxInfo::metadata).filter(matches).isPresent())
        .map(this::ownerOf)
        .forEach(owner -> owners.put(stores.nameOf(owner), owner));
    int indexed = owners.size();
    delete(owners, matches);
    // Sandboxes that an earlier release started are in no index.
    Map<String, SandboxKey> others = new TreeMap<>();
    inventory.attachableElsewhere(info -> matches.test(info.metadata())).stream()
        .flatMap(info -> info.digest().stream())
        .filter(name -> !owners.containsKey(name))
        .forEach(name -> others.put(name, stores.keyNamed(name)));
    if (!others.isEmpty()) {
      delete(others, matches);
    }
    return indexed + others.size();
  }

  /** One owner's failure does not keep the others' data. The first is thrown at the end. */
  private void delete(Map<String, SandboxKey> owners, Predicate<Map<String, String>> metadata) {
    List<SandboxException> failures = new ArrayList<>();
    Set<String> fenced = new TreeSet<>();
    for (String owner : owners.keySet()) {
      attempt(
          () -> {
            Failures.run("delete a conversation", () -> stores.closeFences(owner));
            fenced.add(owner);
          },
          failures);
    }
    RecordGroups.awaitListingsExpired();
    attempt(() -> watchers.accept(new Deletion(fenced, metadata, registry)), failures);
    Map<String, List<Slot>> local =
        slots.all().stream().collect(Collectors.groupingBy(slot -> stores.nameOf(ownerOf(slot))));
    for (String owner : fenced) {
      attempt(
          () -> remove(requireNonNull(owners.get(owner)), local.getOrDefault(owner, List.of())),
          failures);
    }
    if (!failures.isEmpty()) {
      throw failures.get(0);
    }
  }

  private static void attempt(Runnable step, List<SandboxException> failures) {
    try {
      step.run();
    } catch (SandboxException e) {
      failures.add(e);
    }
  }

  private void remove(SandboxKey owner, List<Slot> local) {
    String name = stores.nameOf(owner);
    List<SandboxKey> parts = partsOf(owner, local);
    parts.forEach(stores::eraseState);
    local.forEach(this::stop);
    parts.forEach(this::destroyElsewhere);
    local.forEach(Eraser::awaitEnd);
    parts.forEach(stores.journals()::delete);
    stores.artifacts().delete(owner);
    parts.forEach(stores::forget);
    Failures.run("delete from the index", () -> stores.index().removeDeleted(name));
  }

  /** Erases a conversation's state and ends its sandboxes, without a word to the model. */
  void clear(SandboxKey conversation) {
    List<Slot> local = slots.of(ChatMemoryId.of(conversation.id()));
    List<SandboxKey> parts = partsOf(conversation, local);
    parts.forEach(stores::eraseState);
    local.forEach(slot -> slot.evict(true));
    parts.forEach(this::destroyElsewhere);
    slots.awaitTeardown(local);
  }

  private List<SandboxKey> partsOf(SandboxKey owner, List<Slot> local) {
    Map<String, SandboxKey> parts = new LinkedHashMap<>();
    Failures.io("read the index", () -> stores.index().partsOf(stores.nameOf(owner)))
        .forEach(name -> parts.put(name, stores.keyNamed(name)));
    local.forEach(slot -> parts.put(stores.nameOf(slot.key()), slot.key()));
    parts.put(stores.nameOf(owner), owner);
    return List.copyOf(parts.values());
  }

  /** The key of the slot's conversation, or its own if it has none. */
  private SandboxKey ownerOf(Slot slot) {
    SandboxKey key = slot.key();
    if (key.scope() == SandboxKey.Scope.CONVERSATION) {
      return key.agent().isEmpty() ? key : registry.keyOf(ChatMemoryId.of(key.id()), "");
    }
    return slot.info()
        .flatMap(SandboxInfo::conversation)
        .map(id -> registry.keyOf(id, ""))
        .orElse(key);
  }

  private void stop(Slot slot) {
    switch (slot.key().scope()) {
      case CONVERSATION -> {
        slot.evict(true);
        slot.turns().interrupt();
      }
      case RUN -> slots.endRun(slot.key());
      case OWNED -> slot.close(EndCause.CLOSED);
    }
  }

  private void destroyElsewhere(SandboxKey key) {
    inventory.attachableElsewhere(key.digest()).forEach(inventory.runtime()::destroy);
  }

  /** Waits for the cells that came before, and for an eviction that waited on them. */
  private static void awaitEnd(Slot slot) {
    try (SlotLease lease = slot.lease()) {
      lease.awaitTurn();
      slot.awaitTeardown();
    }
  }

  /** Ends the runs and opened sandboxes that another instance has deleted. They hold no lock. */
  void endDeletedElsewhere() {
    slots.active().stream()
        .filter(slot -> slot.key().scope() != SandboxKey.Scope.CONVERSATION)
        .filter(slot -> slot.info().filter(info -> isDeleted(slot, info)).isPresent())
        .forEach(this::stop);
  }

  private boolean isDeleted(Slot slot, SandboxInfo info) {
    boolean reachable = !info.metadata().isEmpty() || info.conversation().isPresent();
    return reachable && stores.fence(ownerOf(slot), info.startedAt()).isClosed();
  }
}
