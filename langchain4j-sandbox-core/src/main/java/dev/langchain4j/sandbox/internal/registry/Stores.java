package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.internal.artifacts.ArtifactService;
import dev.langchain4j.sandbox.internal.checkpoint.Checkpoints;
import dev.langchain4j.sandbox.internal.coordination.DeletionFence;
import dev.langchain4j.sandbox.internal.coordination.Locks;
import dev.langchain4j.sandbox.internal.coordination.MemoryRecordStore;
import dev.langchain4j.sandbox.internal.coordination.MetadataIndex;
import dev.langchain4j.sandbox.internal.coordination.RecordGroups;
import dev.langchain4j.sandbox.internal.files.AttachmentRepository;
import dev.langchain4j.sandbox.internal.files.Attachments;
import dev.langchain4j.sandbox.internal.journal.Journals;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.telemetry.Counters;
import dev.langchain4j.sandbox.store.JournalStore;
import dev.langchain4j.sandbox.store.RecordStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a registry keeps where, with or without a store. */
final class Stores {
  private static final Logger log = LoggerFactory.getLogger(Stores.class);
  private static final Duration BETWEEN_EXPIRIES = Duration.ofHours(1);
  private static final int REMEMBERED = 10_000;

  private final RegistryConfig config;
  private final JournalStore journalStore;
  private final Journals journals;
  private final Optional<RecordStore> approvals;
  private final Optional<Checkpoints> checkpoints;
  private final ArtifactService artifacts;
  private final AttachmentRepository waitingAttachments;
  private final Attachments attachments;
  private final RecordGroups groups;
  private final MetadataIndex index;
  private final Locks locks;

  /** The keys behind names in the index. What is kept in memory is found only by its key. */
  private final Map<String, SandboxKey> indexedKeys = LruMap.of(REMEMBERED);

  private volatile Instant nextExpiry = Instant.MIN;

  Stores(
      RegistryConfig config, BooleanSupplier attachable, Executor background, Counters counters) {
    this.config = config;
    Optional<SandboxStore> store = Optional.ofNullable(config.store);
    StoreCircuitBreaker breaker = new StoreCircuitBreaker(background, counters);
    journalStore =
        Optional.ofNullable(config.journal)
            .or(() -> store.map(SandboxStore::journals).map(breaker::protect))
            .orElseGet(() -> JournalStore.inMemory(32 << 20));
    journals = new Journals(journalStore, config.journalEnabled, config.clock);
    approvals = store.map(SandboxStore::approvals).map(breaker::protect);
    Checkpoints.Settings settings =
        new Checkpoints.Settings(
            config.clock,
            background,
            config.tracer,
            config.checkpointDelay,
            config.checkpointTimeout,
            config.retention,
            attachable);
    Optional<RecordStore> records = store.map(SandboxStore::checkpoints).map(breaker::protect);
    groups =
        new RecordGroups(records.orElseGet(() -> new MemoryRecordStore(REMEMBERED)), config.clock);
    index = new MetadataIndex(groups, config.applicationName());
    locks = new Locks(groups, background);
    checkpoints = records.map(present -> new Checkpoints(present, locks, journals, settings));
    artifacts = new ArtifactService(records, config.artifactBytes, config.retention, config.clock);
    waitingAttachments = new AttachmentRepository(records.orElse(null), config.clock);
    attachments = new Attachments(waitingAttachments);
  }

  ArtifactService artifacts() {
    return artifacts;
  }

  Attachments attachments() {
    return attachments;
  }

  Journals journals() {
    return journals;
  }

  Optional<RecordStore> approvals() {
    return approvals;
  }

  /** Only conversations are saved, and only with a store. */
  Optional<Checkpoints> checkpointsFor(SandboxKey key) {
    return checkpoints.filter(present -> key.scope() == SandboxKey.Scope.CONVERSATION);
  }

  Locks locks() {
    return locks;
  }

  MetadataIndex index() {
    return index;
  }

  /** The 40 digits under which a key's records are kept. */
  String nameOf(SandboxKey key) {
    return journals.nameOf(key);
  }

  /** A key that leads to the records of this name. */
  SandboxKey keyNamed(String name) {
    SandboxKey.Scope scope =
        name.startsWith(Journals.TEMPORARY) ? SandboxKey.Scope.RUN : SandboxKey.Scope.CONVERSATION;
    return indexedKeys.getOrDefault(name, new SandboxKey(scope, name, "", null, name));
  }

  /** See {@link MetadataIndex#add}. */
  void index(SandboxKey owner, SandboxKey part, Map<String, String> metadata, DeletionFence fence)
      throws IOException {
    if (!metadata.isEmpty() || !owner.equals(part)) {
      List.of(owner, part).forEach(key -> indexedKeys.put(nameOf(key), key));
      index.add(nameOf(owner), nameOf(part), metadata, fence);
    }
  }

  void forget(SandboxKey key) {
    indexedKeys.remove(nameOf(key));
  }

  /** Only a conversation's key is used again after a deletion. Any other stays deleted. */
  DeletionFence fence(SandboxKey owner, Instant began) {
    boolean reusable = owner.scope() == SandboxKey.Scope.CONVERSATION;
    return new DeletionFence(groups, nameOf(owner), reusable ? began : Instant.EPOCH);
  }

  void closeFences(String owner) throws IOException {
    DeletionFence.closeAll(groups, owner);
  }

  /** Drops the key's checkpoint, and the attachments that wait for its sandbox. */
  void eraseState(SandboxKey key) {
    checkpointsFor(key).ifPresent(all -> all.erase(key));
    attachments.erase(key);
  }

  void saveForShutdown() {
    checkpoints.ifPresent(Checkpoints::saveForShutdown);
    locks.recordLosses();
  }

  /** It reads every conversation's manifest, so it does nothing if it ran in the last hour. */
  void removeExpired() {
    artifacts.removeExpiredFromMemory();
    Instant now = config.clock.instant();
    if (now.isBefore(nextExpiry)) {
      return;
    }
    nextExpiry = now.plus(BETWEEN_EXPIRIES);
    waitingAttachments.expireInMemory(config.spec.lifetime());
    Instant oldest = now.minus(config.retention);
    expire(() -> waitingAttachments.expireInStore(config.retention));
    if (checkpoints.isPresent()) {
      expire(() -> checkpoints.get().removeExpired(config.spec.lifetime()));
      expire(() -> artifacts.removeExpired(checkpoints.get()::hasState));
    }
    if (config.journal == null && config.store != null) {
      expire(() -> journalStore.deleteUnwrittenSince(oldest));
    } else {
      expire(() -> journalStore.deleteUnwrittenSince(oldest, Journals.TEMPORARY));
    }
    // These are written when a sandbox starts, and must outlast what it writes.
    expire(
        () ->
            groups.removeOlderThan(
                oldest.minus(config.spec.lifetime()).minus(MetadataIndex.RENEWAL)));
  }

  /** One kind's failure does not keep the others. */
  private static void expire(Failures.IoAction removal) {
    try {
      removal.run();
    } catch (IOException | SandboxException e) {
      log.warn("Stored state past its retention could not be removed: {}", e.toString());
    }
  }
}
