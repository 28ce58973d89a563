package dev.langchain4j.sandbox.internal.artifacts;

import dev.langchain4j.sandbox.Artifact;
import dev.langchain4j.sandbox.internal.Sha256;
import dev.langchain4j.sandbox.internal.coordination.DeletionFence;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;

/** One owner's part of the artifacts that no store keeps. The cache has them by fingerprint. */
record MemoryArtifactRepository(FairCache<Artifact> cache, Object owner)
    implements ArtifactRepository {
  @Override
  public long maxSize() {
    return cache.maxSize();
  }

  @Override
  public Optional<Artifact> findById(String id) {
    return cache.values(owner).stream().filter(artifact -> artifact.id().equals(id)).findFirst();
  }

  @Override
  public Optional<Artifact> findByFingerprint(String fingerprint) {
    return cache.get(owner, fingerprint);
  }

  @Override
  public Artifact put(String fingerprint, String name, Path content, DeletionFence fence)
      throws IOException {
    byte[] bytes = Files.readAllBytes(content);
    String id = Sha256.of(UUID.randomUUID().toString()).substring(0, 32);
    Artifact fresh =
        new ArtifactRecord(id, name, bytes.length, () -> new ByteArrayInputStream(bytes));
    Artifact kept = cache.putIfAbsent(owner, fingerprint, fresh, fresh.size());
    if (fence.isClosed()) {
      cache.remove(owner, fingerprint);
    }
    fence.check();
    return kept;
  }
}
