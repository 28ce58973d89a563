package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.internal.artifacts.ArtifactService;
import dev.langchain4j.sandbox.internal.checkpoint.Checkpoints;
import dev.langchain4j.sandbox.internal.files.AttachmentRepository;
import dev.langchain4j.sandbox.internal.files.Attachments;
import dev.langchain4j.sandbox.internal.journal.Journals;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.store.JournalStore;
import dev.langchain4j.sandbox.store.RecordStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a registry keeps where, with or without a store. */
final class Stores {
  private static final Logger log = LoggerFactory.getLogger(Stores.class);
  private static final Duration BETWEEN_EXPIRIES = Duration.ofHours(1);

  private final RegistryConfig config;
  private final JournalStore journalStore;
  private final Journals journals;
  private final Optional<RecordStore> approvals;
  private final Optional<Checkpoints> checkpoints;
  private final ArtifactService artifacts;
  private final AttachmentRepository waitingAttachments;
  private final Attachments attachments;
  private volatile Instant nextExpiry = Instant.MIN;

  Stores(RegistryConfig config, Capabilities capabilities, Executor background) {
    this.config = config;
    Optional<SandboxStore> store = Optional.ofNullable(config.store);
    StoreCircuitBreaker breaker = new StoreCircuitBreaker(background);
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
            config.checkpointDelay,
            config.checkpointTimeout,
            config.retention,
            capabilities.attachable());
    Optional<RecordStore> records = store.map(SandboxStore::checkpoints).map(breaker::protect);
    checkpoints = records.map(present -> new Checkpoints(present, settings));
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

  /** It reads every conversation's manifest, so it does nothing if it ran in the last hour. */
  void removeExpired() {
    artifacts.removeExpiredFromMemory();
    Instant now = config.clock.instant();
    if (now.isBefore(nextExpiry)) {
      return;
    }
    nextExpiry = now.plus(BETWEEN_EXPIRIES);
    waitingAttachments.expireInMemory(config.spec.lifetime());
    try {
      waitingAttachments.expireInStore(config.retention);
      if (checkpoints.isPresent()) {
        checkpoints.get().removeExpired(config.spec.lifetime());
        artifacts.removeExpired(checkpoints.get()::hasState);
      }
      if (config.journal == null && config.store != null) {
        journalStore.deleteUnwrittenSince(now.minus(config.retention));
      } else {
        journalStore.deleteUnwrittenSince(now.minus(config.retention), Journals.TEMPORARY);
      }
    } catch (IOException e) {
      log.warn("Stored state past its retention could not be removed: {}", e.toString());
    }
  }
}
