package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.checkpoint.Checkpoints;
import dev.langchain4j.sandbox.internal.checkpoint.Patience;
import dev.langchain4j.sandbox.internal.lifecycle.Keeper;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.store.ApprovalStore;
import dev.langchain4j.sandbox.store.JournalStore;
import dev.langchain4j.sandbox.store.RecordStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a registry keeps where, with or without a store. */
final class Storage {
  private static final Logger log = LoggerFactory.getLogger(Storage.class);
  private static final Duration BETWEEN_EXPIRIES = Duration.ofHours(1);

  final JournalStore journal;
  final @Nullable ApprovalStore approvals;

  private final RegistryConfig config;
  private final @Nullable Checkpoints checkpoints;
  private volatile Instant nextExpiry = Instant.MIN;

  Storage(RegistryConfig config, Capabilities capabilities, Executor background) {
    this.config = config;
    SandboxStore store = config.store;
    if (store == null) {
      journal = config.journal != null ? config.journal : JournalStore.inMemory(32 << 20);
      approvals = null;
      checkpoints = null;
      return;
    }
    Patience patience = new Patience(background);
    journal =
        config.journal != null
            ? config.journal
            : patience.with(JournalStore.class, store.journals());
    approvals = patience.with(ApprovalStore.class, store.approvals());
    checkpoints =
        new Checkpoints(
            patience.with(RecordStore.class, store.checkpoints()),
            new Checkpoints.Options(
                config.clock,
                background,
                config.checkpointDelay,
                config.checkpointTimeout,
                config.retention,
                capabilities.attachable()));
  }

  Keeper keeper() {
    return checkpoints != null ? checkpoints : Keeper.NONE;
  }

  Checkpoints checkpoints() {
    if (checkpoints == null) {
      throw new SandboxException(Reason.UNSUPPORTED, "This needs a store on the registry");
    }
    return checkpoints;
  }

  /** It reads every conversation's manifest, so it does nothing if it ran in the last hour. */
  void removeExpired() {
    Instant now = config.clock.instant();
    if (checkpoints == null || now.isBefore(nextExpiry)) {
      return;
    }
    nextExpiry = now.plus(BETWEEN_EXPIRIES);
    try {
      checkpoints.removeExpired(config.spec.lifetime());
      if (config.journal == null) {
        journal.deleteUnwrittenSince(now.minus(config.retention));
      }
    } catch (IOException e) {
      log.warn("Stored state past its retention could not be removed: {}", e.toString());
    }
  }
}
