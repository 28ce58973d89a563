package dev.langchain4j.sandbox.internal.checkpoint;

import java.time.Instant;

/**
 * What a live kernel's next checkpoint builds on.
 *
 * @param generation the newest that it knows of; the next save takes the one after it
 * @param manifestGeneration the manifest's: older if the newest was damaged, zero if there is none
 * @param manifest what the kernel last restored or saved
 */
record Baseline(long generation, long manifestGeneration, Manifest manifest) {
  /** For a kernel that does not hold the stored state, and so must not replace it. */
  static final long READ_ONLY = -1;

  static Baseline empty(long generation) {
    return new Baseline(generation, 0, Manifest.erased(Instant.EPOCH));
  }

  /** With nothing stored, but with the set-up's files known, so that no save takes them. */
  static Baseline empty(long generation, SetupFiles setup) {
    return new Baseline(generation, 0, Manifest.erased(Instant.EPOCH).withSetup(setup));
  }

  /**
   * For this kernel, if it has loaded nothing of a stored checkpoint. Its next save is then that
   * checkpoint with the kernel's own files and variables on top.
   */
  Baseline unloaded(long storedGeneration, Manifest stored) {
    SetupFiles own = manifest.setup();
    SetupFiles theirs = stored.isErased() ? SetupFiles.NONE : stored.setup();
    return new Baseline(
        storedGeneration,
        storedGeneration,
        stored
            .withFiles(stored.files().stream().map(Manifest.Entry::unrestored).toList())
            .withSetup(own == null || theirs == null ? null : own.withDeleted(theirs.deleted())));
  }

  boolean isWritable() {
    return generation != READ_ONLY;
  }

  Baseline readOnly() {
    return new Baseline(READ_ONLY, manifestGeneration, manifest);
  }
}
