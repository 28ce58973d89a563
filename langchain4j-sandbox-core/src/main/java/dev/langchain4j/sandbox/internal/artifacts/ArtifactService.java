package dev.langchain4j.sandbox.internal.artifacts;

import dev.langchain4j.sandbox.Artifact;
import dev.langchain4j.sandbox.SandboxFiles;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.coordination.DeletionFence;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.store.RecordStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/** A registry's artifacts: where each conversation's are, and deleting, forking and expiring. */
public final class ArtifactService {
  private static final int MAX_PER_CONVERSATION = 1000;
  private static final long HEAP = Runtime.getRuntime().maxMemory();
  private static final long KEPT_IN_MEMORY_BYTES = Math.min(256 << 20, HEAP / 8);
  private static final long RECENT_BYTES = Math.min(64 << 20, HEAP / 16);
  private static final Duration RECENT_TIME = Duration.ofHours(1);

  private final Optional<RecordStore> store;
  private final Quota quota;
  private final Duration retention;
  private final InstantSource clock;
  private final FairCache<Artifact> inMemory;
  private final FairCache<RecentOutputs.Entry> recent;

  /** {@code bytes} is what one conversation's artifacts may take together. */
  public ArtifactService(
      Optional<RecordStore> store, long bytes, Duration retention, InstantSource clock) {
    this.store = store;
    this.quota = new Quota(MAX_PER_CONVERSATION, bytes);
    this.retention = retention;
    this.clock = clock;
    inMemory = new FairCache<>(KEPT_IN_MEMORY_BYTES, quota, clock);
    recent = new FairCache<>(RECENT_BYTES, new Quota(MAX_PER_CONVERSATION, RECENT_BYTES), clock);
  }

  /**
   * The artifacts as one sandbox sees them.
   *
   * @param owner the key of the sandbox's conversation, or its own if it has none
   * @param fences gives the fence of a call that began at that time
   */
  public SandboxArtifacts of(
      SandboxKey key,
      SandboxKey owner,
      SandboxFiles files,
      Function<Instant, DeletionFence> fences) {
    String digest = owner.scope() == SandboxKey.Scope.CONVERSATION ? owner.digest() : null;
    ArtifactRepository repository =
        store.isPresent() && digest != null
            ? stored(digest)
            : new MemoryArtifactRepository(inMemory, cacheKey(owner));
    return new SandboxArtifacts(
        key, files, new RecentOutputs(recent, cacheKey(owner)), repository, fences);
  }

  private static Object cacheKey(SandboxKey owner) {
    return Objects.requireNonNullElse(owner.digest(), owner);
  }

  private StoredArtifactRepository stored(String digest) {
    return new StoredArtifactRepository(store.orElseThrow(), digest, quota, clock);
  }

  /** Removes all that a conversation, a run or an opened sandbox has. */
  public void delete(SandboxKey owner) {
    recent.removeAll(cacheKey(owner));
    inMemory.removeAll(cacheKey(owner));
    String digest = owner.digest();
    if (store.isPresent() && digest != null) {
      Failures.run("delete a conversation's artifacts", stored(digest)::deleteAll);
    }
  }

  /** Gives a conversation its own copy of another's artifacts. It needs a store. */
  public void copy(SandboxKey from, SandboxKey to) {
    String need = "A store finds a conversation";
    Failures.run(
        "copy a conversation's artifacts",
        () -> stored(from.requireDigest(need)).copyTo(stored(to.requireDigest(need))));
  }

  /** Frees the memory of those that have been idle for too long. It does not ask the store. */
  public void removeExpiredFromMemory() {
    recent.removeIdle(RECENT_TIME);
    inMemory.removeIdle(retention);
  }

  /**
   * Removes the stored artifacts of conversations that have kept none within the retention.
   *
   * @param hasState says by its digest that a conversation goes on, so that its links must too
   */
  public void removeExpired(Predicate<String> hasState) throws IOException {
    if (store.isPresent()) {
      StoredArtifactRepository.removeUnusedSince(
          store.get(), clock.instant().minus(retention), hasState);
    }
  }
}
