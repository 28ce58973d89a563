package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.internal.protocol.FileBatches;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/** Puts a checkpoint's files on top of the set-up's, as far as the room and the time allow. */
record FileRestorer(Workspace workspace, CheckpointRepository repository, Duration timeout) {

  /**
   * What came back.
   *
   * @param manifest with the versions that its files have here, so that none is sent again
   * @param restored the files to name to the model
   * @param missing what to tell the model of the others
   */
  record Result(Manifest manifest, List<String> restored, Note missing) {}

  private static final class OutOfTime extends IOException {
    private static final long serialVersionUID = 1;
  }

  /** {@code setup} is what the workspace holds now. */
  Result restore(Manifest manifest, SetupFiles setup) throws IOException {
    List<String> deleted = manifest.setupOrNone().deleted();
    List<Manifest.Entry> files =
        manifest.files().stream().filter(file -> !file.isFormerSetup()).toList();
    Set<String> removed = removeSuperseded(setup, files, Set.copyOf(deleted));
    Note cause = NoteKind.FILES_DO_NOT_FIT.with();
    try {
      write(files);
    } catch (OutOfTime e) {
      cause = NoteKind.SAVE_TOO_SLOW.with(timeout);
    }
    Map<String, String> versions = new HashMap<>(workspace.versions());
    // A file that is still the set-up's does not count as restored.
    setup.files().stream()
        .filter(file -> !file.folder())
        .forEach(file -> versions.remove(file.path(), file.version()));
    removed.addAll(deleted);
    removed.removeAll(manifest.filesByPath().keySet());
    removed.removeAll(versions.keySet());
    Manifest here =
        manifest
            .withSetup(setup.withDeleted(List.copyOf(removed)))
            .withFiles(manifest.files().stream().map(file -> asFound(file, versions)).toList());
    List<String> missing = visible(here, Manifest.Entry::isUnrestored);
    return new Result(
        here,
        visible(here, file -> !file.isUnrestored()),
        missing.isEmpty() ? Note.NONE : NoteKind.FILES_LEFT_IN_STORE.with(cause, missing));
  }

  /** Removes what a restore that failed has written. */
  void undo(Manifest manifest, SetupFiles setup) {
    Map<String, SetupFiles.Entry> supplied = setup.byPath();
    manifest.files().stream()
        .filter(file -> !file.folder() || !supplied.containsKey(file.path()))
        .forEach(file -> deleteIfPresent(file.path()));
  }

  /**
   * Removes the set-up's files that the conversation deleted or has its own of, and returns their
   * paths. This comes first, so that the room is not needed twice.
   */
  private Set<String> removeSuperseded(
      SetupFiles setup, List<Manifest.Entry> files, Set<String> deleted) {
    Set<String> removed = new TreeSet<>();
    if (setup.files().isEmpty()) {
      return removed;
    }
    Set<String> ownFiles = new HashSet<>();
    Set<String> ownPaths = new HashSet<>();
    for (Manifest.Entry file : files) {
      ownPaths.addAll(WorkspacePaths.lineage(file.path()));
      if (!file.folder()) {
        ownFiles.add(file.path());
      }
    }
    for (SetupFiles.Entry file : setup.files()) { // A folder comes before what it holds.
      String path = file.path();
      if (WorkspacePaths.lineage(path).stream().anyMatch(removed::contains)) {
        removed.add(path);
      } else if (deleted.contains(path) || (file.folder() ? ownFiles : ownPaths).contains(path)) {
        deleteIfPresent(path);
        removed.add(path);
      }
    }
    return removed;
  }

  private void deleteIfPresent(String path) {
    try {
      workspace.delete(path);
    } catch (SandboxException e) {
      // The set-up may have made its folder read-only, which must not cost the other files.
      boolean refused = e.getCause() instanceof AccessDeniedException;
      if (!refused && e.reason() != Reason.NOT_FOUND && e.reason() != Reason.INVALID_PATH) {
        throw e;
      }
    }
  }

  private void write(List<Manifest.Entry> files) throws IOException {
    long deadline = System.nanoTime() + timeout.toNanos();
    ChunkReader reader =
        new ChunkReader(
            repository,
            1,
            () -> {
              if (deadline - System.nanoTime() < 0) {
                throw new OutOfTime();
              }
            });
    // Hard links were stored once, under one version.
    record Content(String version, List<Manifest.Segment> segments) {}
    Map<Content, String> originals = new HashMap<>();
    List<FileBatches.Item> items = new ArrayList<>();
    for (Manifest.Entry file : ChunkReader.inStoredOrder(files)) {
      if (file.folder()) {
        items.add(new FileBatches.Item(file.path(), null, null));
      } else {
        String original =
            file.storedVersion().isEmpty()
                ? null
                : originals.putIfAbsent(
                    new Content(file.storedVersion(), file.segments()), file.path());
        items.add(new FileBatches.Item(file.path(), () -> reader.open(file.segments()), original));
      }
    }
    if (!items.isEmpty()) {
      FileBatches.of(workspace).writeAll(items);
    }
  }

  private static Manifest.Entry asFound(Manifest.Entry file, Map<String, String> versions) {
    String version = versions.get(file.path());
    return version == null || Manifest.isFolder(version) != file.folder()
        ? file.unrestored()
        : file.with(version, file.segments());
  }

  private static List<String> visible(Manifest manifest, Predicate<Manifest.Entry> wanted) {
    return manifest.files().stream()
        .filter(file -> !file.folder() && !WorkspacePaths.isPrivate(file.path()))
        .filter(wanted)
        .map(Manifest.Entry::path)
        .toList();
  }
}
