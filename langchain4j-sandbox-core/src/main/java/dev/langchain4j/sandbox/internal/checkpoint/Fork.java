package dev.langchain4j.sandbox.internal.checkpoint;

import static java.util.Objects.requireNonNull;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.coordination.ConversationLock;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** Copies one conversation's newest checkpoint to another that has none. */
record Fork(
    CheckpointRepository source, CheckpointRepository target, Checkpoints.Settings settings) {

  /** {@code lock} is the target's. Returns false if the target was used or deleted meanwhile. */
  boolean copy(ConversationLock lock) throws IOException {
    long generation = target.newest() + 1;
    if (lock.status() == ConversationLock.Status.REVOKED
        || target.newestManifest().filter(settings::isCurrent).isPresent()) {
      return false;
    }
    Manifest original =
        source
            .newestManifest()
            .filter(settings::isCurrent)
            .orElseThrow(
                () ->
                    new SandboxException(
                        Reason.NOT_FOUND, "The conversation to fork has no state"));
    Map<String, String> copies = copyChunks(original, generation);
    Manifest copy =
        original.copy(settings.clock().instant(), chunk -> requireNonNull(copies.get(chunk)));
    boolean landed = target.commit(generation, copy);
    if (landed) {
      target.prune(generation, Map.of(generation, copy));
    } else {
      target.deleteChunks(copies.values());
    }
    return landed;
  }

  /** Returns each copy's name. It fails if the source is deleted meanwhile, and leaves no copy. */
  private Map<String, String> copyChunks(Manifest original, long generation) throws IOException {
    Map<String, String> copies = new HashMap<>();
    try {
      for (String chunk : original.chunks()) {
        byte[] bytes = source.chunk(chunk);
        String name = CheckpointRepository.chunkName(generation, bytes);
        copies.put(chunk, name);
        target.store().create(target.digest(), name, bytes);
      }
      return copies;
    } catch (IOException e) {
      target.deleteChunks(copies.values());
      throw e;
    }
  }
}
