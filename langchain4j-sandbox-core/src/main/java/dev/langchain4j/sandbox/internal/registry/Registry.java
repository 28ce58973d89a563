package dev.langchain4j.sandbox.internal.registry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.files.Attachments;
import dev.langchain4j.sandbox.internal.journal.ChartScripts;
import dev.langchain4j.sandbox.internal.kernel.CellRun;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.slot.Slot;
import dev.langchain4j.sandbox.internal.telemetry.Counters;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.EnvironmentInfo;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import dev.langchain4j.sandbox.store.RecordStore;
import java.time.Duration;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What is behind a {@code SandboxRegistry}: it joins the parts. */
public final class Registry {
  private final RegistryConfig config;
  private final SandboxRuntime runtime;
  private final RuntimePreparation preparation;
  private final KeyFactory keys;
  private final ThreadPoolExecutor background;
  private final Stores stores;
  private final CompositeListener listener;
  private final SlotTable slots;
  private final KernelProvider kernels;
  private final EarlyStarts earlyStarts;
  private final Inventory inventory;
  private final Eraser eraser;
  private final Optional<ShutdownHook> shutdownHook;
  private final ScheduledExecutorService housekeeping =
      Executors.newScheduledThreadPool(3, Threads.named("housekeeping"));
  private final AtomicBoolean closed = new AtomicBoolean();
  private final Map<Object, Watcher> watchers =
      Collections.synchronizedMap(new IdentityHashMap<>());

  private record Watcher(Consumer<Deletion> onDelete, Runnable onClose) {}

  public Registry(RegistryConfig config) {
    this.config = config;
    runtime = Checks.notNull(config.runtime, "runtime");
    if (config.store != null && config.application == null) {
      throw new IllegalArgumentException(
          "A store keeps each application's conversations apart by its name, so set application too");
    }
    preparation = new RuntimePreparation(config, runtime);
    keys = new KeyFactory(config.applicationName(), config.codecs);
    // The capacity bounds its threads. Work that comes after shutdown must still be done.
    background =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            10,
            SECONDS,
            new SynchronousQueue<>(),
            Threads.named("background"),
            (work, pool) -> Threads.start("background", work));
    Counters counters = new Counters();
    stores = new Stores(config, preparation::attachable, background, counters);
    listener = new CompositeListener(config.listeners);
    listener.onRegistryBuilt(counters);
    Capacity capacity = new Capacity(config);
    Duration closeTimeout = config.store == null ? Duration.ZERO : config.checkpointTimeout;
    slots =
        new SlotTable(
            new Slot.Settings(
                listener,
                config.tracer,
                counters.queue,
                config.clock,
                config.maxQueuedCalls,
                config.queueTimeout,
                closeTimeout,
                capacity::signal));
    kernels = new KernelProvider(config, preparation, capacity, slots, background, counters);
    earlyStarts = new EarlyStarts(capacity, background);
    inventory = new Inventory(config, runtime, preparation::attachable, slots, kernels);
    eraser =
        new Eraser(
            this,
            inventory,
            deletion ->
                List.copyOf(watchers.values())
                    .forEach(watcher -> watcher.onDelete.accept(deletion)));
    shutdownHook =
        config.store != null && config.saveOnShutdown
            ? Optional.of(new ShutdownHook(stores::saveForShutdown))
            : Optional.empty();
    if (config.store != null) {
      repeat(Duration.ofMillis(500), "Polling the store", stores.locks()::poll);
      repeat(Duration.ofSeconds(5), "Looking for deletions", eraser::endDeletedElsewhere);
    }
    preparation.whenReady(kernels.pool()::start);
    if (config.lazyStart) {
      preparation.attemptIfDue();
      repeat(Duration.ofMillis(500), "Preparing the runtime", preparation::attemptIfDue);
    }
    repeat(Duration.ofMillis(500), "Expiry", slots::tick);
    repeat(Duration.ofMillis(500), "Renewing the warm pool", kernels.pool()::renew);
    repeat(Duration.ofMinutes(5), "The sweep", this::sweep);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The job logs its own failures.
  private void repeat(Duration pause, String name, Runnable job) {
    long millis = pause.toMillis();
    housekeeping.scheduleWithFixedDelay(
        () -> Threads.guarded(name, job), millis, millis, MILLISECONDS);
  }

  public RegistryConfig config() {
    return config;
  }

  /** With a lazy start this may wait, and throws if the runtime is still not ready. */
  public Capabilities capabilities() {
    return preparation.require();
  }

  /** Never waits. Empty until the runtime is ready. */
  public Optional<Capabilities> knownCapabilities() {
    return preparation.known();
  }

  public void awaitReady(Duration timeout) {
    preparation.await(timeout);
  }

  boolean attachable() {
    return preparation.attachable();
  }

  public KeyFactory keys() {
    return keys;
  }

  public Executor background() {
    return background;
  }

  /** The store's home for approval requests, if there is a store. */
  public Optional<RecordStore> approvalStore() {
    return stores.approvals();
  }

  public ChartScripts chartScripts(SandboxKey key) {
    return stores.journals().scripts(key);
  }

  public Attachments attachments() {
    return stores.attachments();
  }

  Stores stores() {
    return stores;
  }

  SlotTable slots() {
    return slots;
  }

  EarlyStarts earlyStarts() {
    return earlyStarts;
  }

  KernelProvider kernels() {
    return kernels;
  }

  CompositeListener listener() {
    return listener;
  }

  CellRun.Settings cellSettings() {
    return new CellRun.Settings(capabilities(), config.clock, background, config.inputHandler);
  }

  public SandboxSpec specOf(@Nullable ChatMemoryId conversation, Map<String, String> metadata) {
    SandboxSpec.Builder spec =
        conversation == null || config.specs == null
            ? config.spec.toBuilder()
            : Checks.notNull(config.specs.apply(conversation), "A conversation's spec").toBuilder();
    metadata.forEach(spec::metadata);
    return spec.build();
  }

  SandboxKey keyOf(ChatMemoryId conversation, String agent) {
    return keys.of(
        SandboxKey.Scope.CONVERSATION, Checks.notNull(conversation, "conversation").value(), agent);
  }

  public SandboxHandle conversation(ChatMemoryId id) {
    return conversation(id, "", Map.of());
  }

  /** {@code agent} is empty, or names a sub-agent that has a sandbox of its own. */
  public SandboxHandle conversation(ChatMemoryId id, String agent, Map<String, String> metadata) {
    SandboxKey key = keyOf(id, agent);
    return new SandboxHandle(
        this, key, agent.isEmpty() ? key : keyOf(id, ""), id, () -> specOf(id, metadata));
  }

  /** A conversation that is nobody's, with the registry's own spec. It is only to be described. */
  public SandboxHandle anyConversation() {
    SandboxKey key = keys.of(SandboxKey.Scope.CONVERSATION, UUID.randomUUID(), "");
    return new SandboxHandle(this, key, key, null, () -> specOf(null, Map.of()));
  }

  /**
   * The sandbox has the {@code chosen} spec, with no longer an idle timeout than a run may have.
   */
  public SandboxHandle run(
      UUID invocation, @Nullable ChatMemoryId conversation, Supplier<SandboxSpec> chosen) {
    SandboxKey key = keys.of(SandboxKey.Scope.RUN, invocation, "");
    Supplier<SandboxSpec> specs =
        () -> {
          SandboxSpec spec = chosen.get();
          return spec.idleTimeout().compareTo(config.runIdleTimeout) <= 0
              ? spec
              : spec.toBuilder().idleTimeout(config.runIdleTimeout).build();
        };
    return new SandboxHandle(
        this, key, conversation == null ? key : keyOf(conversation, ""), conversation, specs);
  }

  public SandboxHandle open(SandboxSpec spec) {
    if (closed.get()) {
      throw Failures.closed();
    }
    Checks.notNull(spec, "spec");
    knownCapabilities().ifPresent(capabilities -> KernelProvider.check(spec, capabilities));
    SandboxKey key = keys.of(SandboxKey.Scope.OWNED, UUID.randomUUID(), "");
    return new SandboxHandle(this, key, key, null, () -> spec);
  }

  /** Does not wait for the removal, since it is called on the AI Service's own threads. */
  public void endRun(UUID invocation) {
    SandboxKey key = keys.of(SandboxKey.Scope.RUN, invocation, "");
    slots.endRun(key);
    attachments().erase(key);
  }

  public Optional<Sandbox> find(ChatMemoryId id) {
    return isLive(keyOf(id, "")) ? Optional.of(conversation(id)) : Optional.empty();
  }

  /** Whether the key has a sandbox, here or with another instance. */
  boolean isLive(SandboxKey key) {
    slots.find(key).ifPresent(slot -> slot.endIfDue(false));
    return slots.find(key).flatMap(Slot::info).isPresent()
        || !inventory.attachableElsewhere(key.digest()).isEmpty();
  }

  public boolean evict(ChatMemoryId conversation) {
    String digest = keyOf(conversation, "").digest();
    return evict(slots.of(conversation), inventory.attachableElsewhere(digest)) > 0;
  }

  /** As {@link #evict}, but its checkpoint goes too, and the model is not told. */
  public void clear(ChatMemoryId conversation) {
    eraser.clear(keyOf(conversation, ""));
  }

  public int evict(String key, String value) {
    Predicate<Map<String, String>> matches = metadata -> value.equals(metadata.get(key));
    List<Slot> matching =
        slots.active().stream()
            .filter(slot -> slot.key().scope() != SandboxKey.Scope.OWNED)
            .filter(slot -> slot.info().map(SandboxInfo::metadata).filter(matches).isPresent())
            .toList();
    return evict(matching, inventory.attachableElsewhere(info -> matches.test(info.metadata())));
  }

  private int evict(List<Slot> own, List<EnvironmentInfo> elsewhere) {
    List<Slot> evicted = own.stream().filter(slot -> slot.evict(false)).toList();
    elsewhere.forEach(runtime::destroy);
    slots.awaitTeardown(evicted);
    return elsewhere.size() + evicted.size();
  }

  public void delete(ChatMemoryId conversation) {
    eraser.delete(keyOf(conversation, ""));
  }

  public int delete(String key, String value) {
    attachable(); // If this must wait for the runtime, it does so once, and not for each owner.
    return eraser.delete(key, value);
  }

  public void fork(ChatMemoryId from, ChatMemoryId to) {
    conversation(from).forkInto(conversation(to));
  }

  /**
   * Lets the layer above remove what it keeps about a conversation. Each {@code holder} watches
   * once, by identity, since an application may make an interpreter for every job.
   *
   * @param onClose runs, perhaps twice, if the registry is closed now or later
   */
  public void watch(Object holder, Consumer<Deletion> onDelete, Runnable onClose) {
    watchers.putIfAbsent(holder, new Watcher(onDelete, onClose));
    if (closed.get()) {
      onClose.run();
    }
  }

  /** Undoes {@link #watch}. */
  public void forget(Object holder) {
    watchers.remove(holder);
  }

  public List<SandboxInfo> list() {
    awaitReady(Duration.ZERO);
    return inventory.list();
  }

  public int sweep() {
    stores.removeExpired();
    return knownCapabilities().isPresent() ? runtime.sweep() : 0;
  }

  public void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    List.copyOf(watchers.values()).forEach(watcher -> watcher.onClose.run());
    preparation.abort();
    kernels.pool().close();
    slots.close(); // The housekeeping still tells other instances that the last saves go on.
    stores.locks().recordLosses();
    shutdownHook.ifPresent(ShutdownHook::remove);
    Threads.shutDown(housekeeping);
    Threads.shutDown(background);
    kernels.close();
    preparation.close();
  }
}
