package dev.langchain4j.sandbox.internal.artifacts;

import dev.langchain4j.sandbox.Artifact;
import dev.langchain4j.sandbox.internal.coordination.DeletionFence;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * One conversation's artifacts. A fingerprint is a text that is equal for artifacts with the same
 * name and bytes. Unlike an id, it is no secret.
 */
interface ArtifactRepository {
  /** The most bytes that one artifact may have. */
  long maxSize();

  Optional<Artifact> findById(String id) throws IOException;

  Optional<Artifact> findByFingerprint(String fingerprint) throws IOException;

  /**
   * Copies a local file in, unless its fingerprint is there. Either way it is the newest now. If
   * the fence closes meanwhile, it leaves nothing behind and throws.
   */
  Artifact put(String fingerprint, String name, Path content, DeletionFence fence)
      throws IOException;
}
