package dev.langchain4j.sandbox;

import java.time.Duration;

/**
 * A live view of one registry's warm pool, queues and store. Counts and times are totals since the
 * registry was built. Reading is cheap and thread-safe, and keeping it does not keep the registry.
 */
public interface RegistryStats {
  /** How many sandboxes are ready in the warm pool now. */
  int pooled();

  /** How many starts the warm pool has served. */
  long poolHits();

  /** How many starts found the warm pool empty, or had a spec that it cannot serve. */
  long poolMisses();

  /** How many calls wait for a free sandbox now. */
  int waitingForCapacity();

  /** How many calls wait behind a running cell now. */
  int queued();

  /** How many calls have passed a sandbox's queue or timed out in it, with or without a wait. */
  long queueCalls();

  /** How long those calls waited. */
  Duration queueTime();

  /** How many calls of the registry's store have ended. */
  long storeCalls();

  /** How long those calls took. */
  Duration storeTime();

  /** How many of those calls failed or timed out. */
  long storeFailures();
}
