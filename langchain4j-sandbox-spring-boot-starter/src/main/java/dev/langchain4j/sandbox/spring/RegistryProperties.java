package dev.langchain4j.sandbox.spring;

import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.store.JournalStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * How many sandboxes there are, and how calls wait for them.
 *
 * @param maxSandboxes How many sandboxes may be live, the warm pool aside. Default: 32.
 * @param maxSandboxesPerTenant How many may have the same "tenant" metadata. Default: no cap.
 * @param capacityTimeout How long a call waits for a free sandbox. Default: 30s.
 * @param maxWaiting How many calls may wait for a free sandbox. Default: 256.
 * @param evictionProtection How long after its last use a sandbox is safe from making room.
 *     Default: 2m.
 * @param maxQueuedCalls How many cells may wait behind the running one. Default: 32.
 * @param queueTimeout How long a cell waits for its turn. Default: 5m.
 * @param startTimeout How long the runtime may take to start a sandbox. Default: 60s.
 * @param lazyStart Whether the application comes up at once, while the runtime is prepared in the
 *     background. Default: false.
 * @param readyTimeout With a lazy start, how long a call waits for the runtime. Default: 30s.
 * @param runIdleTimeout How long a run's sandbox may idle, if nothing says that its call ended.
 *     Default: 5m.
 * @param warmPoolSize How many sandboxes to keep started. Default: 0.
 * @param warmPoolImports Python modules that the warm pool's sandboxes import.
 * @param journalEnabled Whether journals are kept. Default: true.
 * @param journalFolder Where journals are kept. Default: the newest 32MB, in memory.
 * @param storeFolder Where checkpoints are kept. It needs an application name. Default: none.
 * @param checkpointDelay How long after a change a sandbox is saved. Default: 5s.
 * @param checkpointTimeout How long saving a sandbox may take. Default: 60s.
 * @param saveOnShutdown Whether a shutdown hook of the registry's own saves unsaved work. Default:
 *     false, since closing the context does that.
 * @param retention How long the store keeps a checkpoint or a journal. Default: 30d.
 * @param maxArtifacts How much one conversation's artifacts may take. Default: 1GB.
 */
record RegistryProperties(
    @Nullable Integer maxSandboxes,
    @Nullable Integer maxSandboxesPerTenant,
    @Nullable Duration capacityTimeout,
    @Nullable Integer maxWaiting,
    @Nullable Duration evictionProtection,
    @Nullable Integer maxQueuedCalls,
    @Nullable Duration queueTimeout,
    @Nullable Duration startTimeout,
    @Nullable Boolean lazyStart,
    @Nullable Duration readyTimeout,
    @Nullable Duration runIdleTimeout,
    @Nullable Integer warmPoolSize,
    @DefaultValue List<String> warmPoolImports,
    @Nullable Boolean journalEnabled,
    @Nullable Path journalFolder,
    @Nullable Path storeFolder,
    @Nullable Duration checkpointDelay,
    @Nullable Duration checkpointTimeout,
    @DefaultValue("false") boolean saveOnShutdown,
    @Nullable Duration retention,
    @Nullable DataSize maxArtifacts) {
  void applyTo(SandboxRegistry.Builder builder) {
    new PropertyApplier("registry")
        .set("max-sandboxes", maxSandboxes, builder::maxSandboxes)
        .set("max-sandboxes-per-tenant", maxSandboxesPerTenant, builder::maxSandboxesPerTenant)
        .set("capacity-timeout", capacityTimeout, builder::capacityTimeout)
        .set("max-waiting", maxWaiting, builder::maxWaiting)
        .set("eviction-protection", evictionProtection, builder::evictionProtection)
        .set("max-queued-calls", maxQueuedCalls, builder::maxQueuedCalls)
        .set("queue-timeout", queueTimeout, builder::queueTimeout)
        .set("start-timeout", startTimeout, builder::startTimeout)
        .set("lazy-start", lazyStart, builder::lazyStart)
        .set("ready-timeout", readyTimeout, builder::readyTimeout)
        .set("run-idle-timeout", runIdleTimeout, builder::runIdleTimeout)
        .set(
            "warm-pool-size",
            warmPoolSize,
            size -> builder.warmPool(size, warmPoolImports.toArray(String[]::new)))
        .set("journal-enabled", journalEnabled, builder::journal)
        .set(
            "journal-folder",
            journalFolder,
            folder -> builder.journalStore(JournalStore.inFolder(folder)))
        .set("store-folder", storeFolder, folder -> builder.store(SandboxStore.inFolder(folder)))
        .set("checkpoint-delay", checkpointDelay, builder::checkpointDelay)
        .set("checkpoint-timeout", checkpointTimeout, builder::checkpointTimeout)
        .set("save-on-shutdown", saveOnShutdown, builder::saveOnShutdown)
        .set("retention", retention, builder::retention)
        .set("max-artifacts", maxArtifacts, size -> builder.artifactBytes(size.toBytes()));
  }
}
