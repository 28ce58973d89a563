package dev.langchain4j.sandbox.internal.checkpoint;

import static java.util.Objects.requireNonNull;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.internal.journal.JournalOutline;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.journal.Journal;
import dev.langchain4j.sandbox.spi.Workspace;
import dev.langchain4j.sandbox.store.RecordStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A registry's checkpoints: restoring, reading, forking, erasing and expiring them. */
public final class Checkpoints {
  private static final Logger log = LoggerFactory.getLogger(Checkpoints.class);

  private final Map<List<Manifest.Segment>, Boolean> fatalVariables = LruMap.of(100);
  private final StoredWorkspaceCache storedFiles = new StoredWorkspaceCache();
  private final RecordStore store;
  private final Settings settings;

  /**
   * What the registry decides.
   *
   * @param delay how long a kernel must be idle before it is saved
   * @param timeout how long one save, or loading the variables, may take
   * @param shared whether other instances can attach to a sandbox
   */
  public record Settings(
      InstantSource clock,
      Executor background,
      Duration delay,
      Duration timeout,
      Duration retention,
      boolean shared) {

    boolean isExpired(Manifest manifest) {
      return manifest.at().plus(retention).isBefore(clock.instant());
    }

    boolean isCurrent(Manifest manifest) {
      return !manifest.isErased() && !isExpired(manifest);
    }
  }

  public Checkpoints(RecordStore store, Settings settings) {
    this.store = store;
    this.settings = settings;
  }

  private CheckpointRepository repositoryOf(SandboxKey key) {
    return new CheckpointRepository(store, key.requireDigest("A store finds a conversation"));
  }

  /**
   * Puts a conversation's saved state into a bare kernel, and returns a kernel that keeps it saved.
   *
   * @param notes takes what the next execution must report
   * @param followsLoss whether the model is about to be told that the last sandbox ended
   */
  public Kernel restore(
      SandboxKey key,
      Kernel kernel,
      Journal journal,
      JournalOutline outline,
      Consumer<Note> notes,
      boolean followsLoss) {
    CheckpointRepository repository = repositoryOf(key);
    Restorer restorer =
        new Restorer(kernel, repository, settings, fatalVariables, journal, outline, notes);
    Baseline baseline = restorer.restore(followsLoss);
    return new CheckpointingKernel(kernel, repository, settings, restorer, baseline, notes);
  }

  /** A conversation's saved files, read-only. */
  public Optional<Workspace> storedFiles(SandboxKey key) {
    return Failures.io(
        "read a conversation's checkpoint",
        () -> storedFiles.get(repositoryOf(key), settings::isCurrent));
  }

  /** Whether the conversation with this digest has a checkpoint that is within its retention. */
  public boolean hasState(String digest) {
    CheckpointRepository repository = new CheckpointRepository(store, digest);
    return Failures.io("read a conversation's checkpoint", repository::newestManifest)
        .filter(settings::isCurrent)
        .isPresent();
  }

  /** Drops a conversation's saved state for good. */
  public void erase(SandboxKey key) {
    if (key.digest() != null) {
      storedFiles.forget(repositoryOf(key));
      Failures.io(
          "erase a conversation's checkpoint",
          () -> repositoryOf(key).erase(settings.clock.instant()));
    }
  }

  /** Gives a conversation that has no state its own copy of another's newest checkpoint. */
  public void copy(SandboxKey from, SandboxKey to) {
    if (!Failures.io(
        "copy a conversation's checkpoint", () -> copy(repositoryOf(from), repositoryOf(to)))) {
      throw new SandboxException(Reason.BUSY, "The conversation to fork into was used meanwhile");
    }
  }

  private boolean copy(CheckpointRepository source, CheckpointRepository target)
      throws IOException {
    long generation = target.newest() + 1;
    Manifest original =
        source
            .newestManifest()
            .filter(settings::isCurrent)
            .orElseThrow(
                () ->
                    new SandboxException(
                        Reason.NOT_FOUND, "The conversation to fork has no state"));
    Map<String, String> copies = new HashMap<>();
    for (String chunk : original.chunks()) {
      byte[] bytes = source.chunk(chunk);
      String name = CheckpointRepository.chunkName(generation, bytes);
      store.create(target.digest(), name, bytes);
      copies.put(chunk, name);
    }
    Manifest copy =
        original.copy(settings.clock.instant(), chunk -> requireNonNull(copies.get(chunk)));
    boolean landed = target.commit(generation, copy);
    if (landed) {
      target.prune(generation, Map.of(generation, copy));
    }
    return landed;
  }

  /**
   * Erases what is past its retention. The tombstone that this leaves goes after the same time, and
   * no sooner than a sandbox that knew of its predecessor could live.
   */
  public void removeExpired(Duration lifetime) throws IOException {
    for (String digest : store.groups()) {
      CheckpointRepository repository = new CheckpointRepository(store, digest);
      long newest = repository.newest();
      Instant now = settings.clock.instant();
      try {
        // Chunks with no manifest are from a first checkpoint that is under way, or never ended.
        Manifest manifest = newest > 0 ? repository.manifest(newest) : null;
        if (manifest != null
            && settings.isExpired(manifest)
            && (manifest.isErased()
                ? manifest.at().plus(lifetime).isBefore(now)
                : repository.commit(newest + 1, Manifest.erased(now)))) {
          repository.prune(newest, Map.of());
        }
      } catch (CheckpointException e) {
        log.warn(
            "The checkpoint of {} is kept past its retention, since {}", digest, e.getMessage());
      }
    }
  }
}
