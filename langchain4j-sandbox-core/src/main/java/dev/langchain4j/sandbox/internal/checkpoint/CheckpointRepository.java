package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.store.RecordStore;
import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * One conversation's records. The manifest with the highest generation is its state. Creating the
 * next generation's is the compare-and-set, since only one writer can. Chunks are written first,
 * and are named with the generation that they are meant for, so pruning never takes a later
 * writer's.
 */
record CheckpointRepository(RecordStore store, String digest) {
  private static final String HEAD = "head-";
  private static final String CHUNK = "chunk-";
  private static final String ZEROS = "zeros";

  /** The generations that have a manifest, newest first. */
  List<Long> generations() throws IOException {
    return store.names(digest).stream()
        .filter(name -> name.startsWith(HEAD))
        .map(CheckpointRepository::generationOf)
        .sorted(Comparator.reverseOrder())
        .toList();
  }

  /** Zero if nothing was ever stored. */
  long newest() throws IOException {
    return generations().stream().findFirst().orElse(0L);
  }

  private static long generationOf(String name) {
    return Long.parseLong(name.split("-", -1)[1]);
  }

  Manifest manifest(long generation) throws IOException {
    return Manifest.decode(
        store.read(digest, HEAD + generation).orElseThrow(CheckpointException::damaged));
  }

  /** The newest manifest that is not damaged. It throws if all are. */
  Optional<Manifest> newestManifest() throws IOException {
    List<Long> generations = generations();
    for (long generation : generations) {
      try {
        return Optional.of(manifest(generation));
      } catch (CheckpointException e) {
        if (!e.isDamage() || generation == generations.get(generations.size() - 1)) {
          throw e;
        }
      }
    }
    return Optional.empty();
  }

  /** Returns false if that generation is taken, or has been passed. */
  boolean commit(long generation, Manifest manifest) throws IOException {
    return newest() < generation && store.create(digest, HEAD + generation, manifest.encode());
  }

  static String chunkName(long generation, byte[] bytes) {
    return CHUNK
        + generation
        + "-"
        + (Arrays.equals(bytes, ChunkWriter.zeros()) ? ZEROS : "")
        + UUID.randomUUID().toString().replace("-", "")
        + "-"
        + bytes.length
        + "-"
        + Manifest.checksum(bytes, 0);
  }

  /** Whether it is a whole chunk of zeros, which stands for holes and need not be read. */
  static boolean isZeros(String chunk) {
    return chunk.contains(ZEROS);
  }

  static long sizeOf(String chunk) {
    return Long.parseLong(chunk.split("-", -1)[3]);
  }

  byte[] chunk(String name) throws IOException {
    byte[] bytes = store.read(digest, name).orElseThrow(CheckpointException::damaged);
    if (!name.endsWith("-" + bytes.length + "-" + Manifest.checksum(bytes, 0))) {
      throw CheckpointException.damaged();
    }
    return bytes;
  }

  void deleteChunks(Collection<String> names) throws IOException {
    for (String name : names) {
      store.delete(digest, name);
    }
  }

  /** Deletes all records up to a generation, except the given manifests and their chunks. */
  void prune(long upTo, Map<Long, Manifest> kept) throws IOException {
    Set<String> needed = new HashSet<>();
    kept.forEach(
        (generation, manifest) -> {
          needed.add(HEAD + generation);
          needed.addAll(manifest.chunks());
        });
    // Manifests first, so that none is ever without its chunks.
    for (String name : store.names(digest).stream().sorted(Comparator.reverseOrder()).toList()) {
      if ((name.startsWith(HEAD) || name.startsWith(CHUNK))
          && generationOf(name) <= upTo
          && !needed.contains(name)) {
        store.delete(digest, name);
      }
    }
  }

  /** Writes a tombstone, an empty generation, so that no checkpoint that is under way can land. */
  long erase(Instant now) throws IOException {
    for (int attempt = 0; attempt < 10; attempt++) {
      long generation = newest() + 1;
      if (commit(generation, Manifest.erased(now))) {
        prune(generation, Map.of(generation, Manifest.erased(now)));
        return generation;
      }
    }
    throw new IOException("Another instance keeps writing this conversation's checkpoints");
  }
}
