package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.lang.ref.SoftReference;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Keeps the last few checkpoints that were read, so that reading their files one at a time does not
 * cost a manifest and a chunk for each. Every use first asks the store what is there now.
 */
final class StoredWorkspaceCache {
  private static final int CONVERSATIONS = 4;
  private static final int CHUNKS_EACH = 4;

  private final Map<String, SoftReference<Cached>> cache = LruMap.of(CONVERSATIONS);

  /** Records are written once, and chunks have random names, so equal names are the same state. */
  private record Cached(Set<String> records, Manifest manifest, Workspace files) {}

  /** The files of the newest checkpoint, if that is {@code current}. */
  Optional<Workspace> get(CheckpointRepository repository, Predicate<Manifest> current)
      throws IOException {
    Set<String> records = Set.copyOf(repository.store().names(repository.digest()));
    Cached cached =
        Optional.ofNullable(cache.get(repository.digest())).map(SoftReference::get).orElse(null);
    if (cached == null || !cached.records.equals(records)) {
      forget(repository);
      Manifest manifest = repository.newestManifest().filter(current).orElse(null);
      if (manifest == null) {
        return Optional.empty();
      }
      ChunkReader reader = new ChunkReader(repository, CHUNKS_EACH, () -> {});
      cached = new Cached(records, manifest, new StoredWorkspace(manifest, reader));
      cache.put(repository.digest(), new SoftReference<>(cached));
    }
    return current.test(cached.manifest) ? Optional.of(cached.files) : Optional.empty();
  }

  void forget(CheckpointRepository repository) {
    cache.remove(repository.digest());
  }
}
