package dev.langchain4j.sandbox.internal.checkpoint;

import static java.util.Objects.requireNonNull;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.lifecycle.Keeper;
import dev.langchain4j.sandbox.internal.lifecycle.SandboxHandle;
import dev.langchain4j.sandbox.internal.lifecycle.SandboxKey;
import dev.langchain4j.sandbox.spi.Environment;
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
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A registry's checkpoints: which sandboxes have them, and forking, erasing and expiring them. */
public final class Checkpoints implements Keeper {
  private static final Logger log = LoggerFactory.getLogger(Checkpoints.class);

  private static final int MAX_FATAL = 100;

  private final Set<List<Manifest.Segment>> fatal = ConcurrentHashMap.newKeySet();
  private final RecordStore store;
  private final Options options;

  /**
   * What the registry decides.
   *
   * @param shared whether other instances can attach to a sandbox
   */
  public record Options(
      InstantSource clock,
      Executor background,
      Duration delay,
      Duration timeout,
      Duration retention,
      boolean shared) {}

  public Checkpoints(RecordStore store, Options options) {
    this.store = store;
    this.options = options;
  }

  Instant now() {
    return options.clock.instant();
  }

  boolean shared() {
    return options.shared;
  }

  boolean isExpired(Manifest manifest) {
    return manifest.at().plus(options.retention).isBefore(now());
  }

  /**
   * Under gVisor, variables that do not fit end the whole sandbox. The next one gets only files.
   */
  String unlessFatal(Manifest manifest, Restoring attempt) throws IOException {
    if (fatal.remove(manifest.variables())) {
      return "The Python variables could not be restored: loading them ended a sandbox, most likely for lack of memory.";
    }
    try {
      return attempt.variables(manifest);
    } catch (SandboxException lost) {
      if (fatal.size() >= MAX_FATAL) {
        fatal.clear();
      }
      if (lost.reason() == Reason.LOST) {
        fatal.add(manifest.variables());
      }
      throw lost;
    }
  }

  static String forModel(Exception failure) {
    String message = String.valueOf(failure.getMessage());
    if (failure instanceof BadCheckpoint
        || message.startsWith("It ")
        || message.startsWith("Another instance")) {
      return Character.toLowerCase(message.charAt(0)) + message.substring(1);
    }
    if (failure instanceof SandboxException known) {
      return known.reason() == Reason.DISK_FULL
          ? "its files do not fit in the workspace"
          : known.reason() == Reason.TOO_LARGE
              ? "it has too many files"
              : "its files could not be moved";
    }
    return message.contains("No space left")
        ? "the store's disk is full"
        : "the store cannot be reached";
  }

  /** A sandbox's own messages name files, which the log must not. */
  static String forLog(Exception failure) {
    return failure instanceof SandboxException known ? known.reason().name() : failure.toString();
  }

  private Optional<Shelf> shelfOf(SandboxKey key) {
    if (key.scope() != SandboxKey.Scope.CONVERSATION) {
      return Optional.empty();
    }
    if (key.digest() == null) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "A store finds a conversation by its memory id, so a "
              + key.id().getClass().getName()
              + " needs an idCodec on the registry");
    }
    return Optional.of(new Shelf(store, key.digest()));
  }

  /** The newest manifest that can be read, unless it is empty or has expired. */
  Optional<Manifest> newest(Shelf shelf) throws IOException {
    BadCheckpoint damage = null;
    for (long generation : shelf.generations()) {
      try {
        return Optional.of(shelf.manifest(generation))
            .filter(manifest -> !manifest.isErased() && !isExpired(manifest));
      } catch (BadCheckpoint e) {
        damage = e;
        if (e.newer) {
          break;
        }
      }
    }
    if (damage != null) {
      throw damage;
    }
    return Optional.empty();
  }

  @Override
  public Duration delay() {
    return options.delay;
  }

  @Override
  public Duration timeout() {
    return options.timeout;
  }

  @Override
  public Optional<Keeping> keep(
      SandboxHandle sandbox, Environment environment, SandboxSpec spec, Consumer<String> tell) {
    return shelfOf(sandbox.owner().key())
        .map(
            shelf ->
                new Checkpointer(
                    new Subject(
                        environment, spec, shelf, options.background, options.timeout, tell),
                    this,
                    sandbox.journal()));
  }

  @Override
  public Optional<Workspace> stored(SandboxKey key) {
    Optional<Shelf> shelf = shelfOf(key);
    try {
      return shelf.isEmpty()
          ? Optional.empty()
          : newest(shelf.get())
              .map(manifest -> new StoredWorkspace(manifest, new ChunkReader(shelf.get())));
    } catch (IOException e) {
      throw Failures.io("read a conversation's checkpoint", e);
    }
  }

  @Override
  public void erase(SandboxKey key) {
    try {
      if (key.digest() != null && shelfOf(key).isPresent()) {
        shelfOf(key).orElseThrow().erase(now());
      }
    } catch (IOException e) {
      throw Failures.io("erase a conversation's checkpoint", e);
    }
  }

  /** Gives a conversation that has no state its own copy of another's newest checkpoint. */
  public void copy(SandboxKey from, SandboxKey to) {
    Shelf source = shelfOf(from).orElseThrow();
    Shelf target = shelfOf(to).orElseThrow();
    try {
      long generation = target.newest() + 1;
      Manifest original =
          newest(source)
              .orElseThrow(
                  () ->
                      new SandboxException(
                          Reason.NOT_FOUND, "The conversation to fork has no state"));
      Map<String, String> copies = new HashMap<>();
      for (String chunk : original.chunks()) {
        byte[] bytes = source.chunk(chunk);
        copies.put(chunk, Shelf.chunkName(generation, bytes));
        store.create(target.digest(), requireNonNull(copies.get(chunk)), bytes);
      }
      UnaryOperator<List<Manifest.Segment>> moved =
          segments ->
              segments.stream()
                  .map(
                      segment ->
                          new Manifest.Segment(
                              requireNonNull(copies.get(segment.chunk())),
                              segment.offset(),
                              segment.length()))
                  .toList();
      Manifest copy =
          new Manifest(
              now(),
              "fork",
              "",
              original.files().stream()
                  .map(
                      file ->
                          new Manifest.Entry(
                              file.path(), file.folder(), "", moved.apply(file.segments())))
                  .toList(),
              original.index(),
              moved.apply(original.variables()));
      if (!target.commit(generation, copy)) {
        throw new SandboxException(Reason.BUSY, "The conversation to fork into was used meanwhile");
      }
      target.tidy(generation, Map.of(generation, copy));
    } catch (IOException e) {
      throw Failures.io("copy a conversation's checkpoint", e);
    }
  }

  /**
   * Erases what is past its retention. The empty generation that this leaves goes after the same
   * time, and no sooner than a sandbox that knew of its predecessor could live.
   */
  public void removeExpired(Duration lifetime) throws IOException {
    for (String digest : store.groups()) {
      Shelf shelf = new Shelf(store, digest);
      long newest = shelf.newest();
      try {
        // Chunks with no manifest are from a first checkpoint that is under way, or never ended.
        if (newest > 0 && isExpired(shelf.manifest(newest))) {
          Manifest manifest = shelf.manifest(newest);
          if (!manifest.isErased() && shelf.commit(newest + 1, Manifest.erased(now()))) {
            shelf.tidy(newest, Map.of());
          } else if (manifest.isErased() && manifest.at().plus(lifetime).isBefore(now())) {
            shelf.tidy(newest, Map.of());
          }
        }
      } catch (BadCheckpoint e) {
        log.warn(
            "The checkpoint of {} is kept past its retention, since {}", digest, e.getMessage());
      }
    }
  }
}
