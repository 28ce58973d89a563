package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.protocol.FileBatches;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Decides, for one save, what becomes of each file. A stored file leaves the checkpoint only if it
 * was restored and is seen to be gone. Whatever could not be looked at stays as it was stored.
 */
final class FileSaver {
  private static final long SPARE_BYTES = 16 << 20;
  private static final int MAX_UNSAVED = 100;

  private final Workspace workspace;
  private final SaveBudget budget;
  private final NavigableMap<String, String> live = new TreeMap<>();
  private final Manifest before;
  private final Map<String, Manifest.Entry> stored;
  private final FileCopier copier;

  private final NavigableMap<String, Manifest.Entry> kept = new TreeMap<>();
  private final Map<String, FileCopier.Copy> copied = new LinkedHashMap<>();
  private final NavigableSet<String> unsaved = new TreeSet<>();
  private boolean unlisted;

  /** Lists the workspace. {@code last} is what this kernel last restored or saved. */
  FileSaver(Kernel kernel, Manifest last, ChunkWriter writer, SaveBudget budget)
      throws IOException {
    this.budget = budget;
    workspace = kernel.workspace();
    list();
    Kernel.Info info = kernel.info();
    before =
        info.attached() && !last.incarnation().equals(info.id())
            ? new RestoreMarkers(workspace)
                .adopt(last, live.keySet(), !info.spec().setup().isEmpty())
            : last;
    stored = before.filesByPath();
    copier =
        new FileCopier(
            writer, budget, path -> stored.containsKey(path) ? stored.get(path).size() : 0);
  }

  private void list() {
    try {
      live.putAll(workspace.versions());
    } catch (SandboxException e) {
      if (e.reason() != Reason.TOO_LARGE && !(e.getCause() instanceof AccessDeniedException)) {
        throw e;
      }
      unlisted = true;
      unsaved.add("./");
    }
  }

  /** Writes the files that the store lacks. */
  void write() throws IOException {
    Map<String, SetupFiles.Entry> setup = before.setupOrNone().byPath();
    boolean reuse = !isWasteful(before);
    FileBatches source = FileBatches.of(workspace);
    // By version where that names the file itself, so that hard links are read once.
    Map<List<String>, List<String>> changed = new LinkedHashMap<>();
    for (Map.Entry<String, String> file : live.entrySet()) {
      String path = file.getKey();
      String version = file.getValue();
      Manifest.Entry last = stored.get(path);
      if (version.equals(FileBatches.UNREADABLE_FOLDER)) {
        unsaved.add(path + "/");
      }
      SetupFiles.Entry supplied = last == null || last.isUnrestored() ? setup.get(path) : null;
      if (supplied != null && supplied.isUnchanged(workspace, version)) {
        keepAsStored(path);
      } else if (Manifest.isFolder(version)) {
        kept.put(path, new Manifest.Entry(path, true, Workspace.FOLDER, List.of()));
      } else if (reuse && last != null && !version.isEmpty() && last.version().equals(version)) {
        keep(last);
      } else {
        boolean linkable = source.versionsIdentifyFiles() && !version.isEmpty();
        changed
            .computeIfAbsent(List.of(version, linkable ? "" : path), key -> new ArrayList<>())
            .add(path);
      }
    }
    carryAbsentFiles();
    copy(source, changed.values());
  }

  private void keep(Manifest.Entry file) {
    kept.put(file.path(), file);
    budget.keep(file);
  }

  private void carryAbsentFiles() {
    Predicate<String> deleted =
        before.files().stream().anyMatch(Manifest.Entry::isUnrestored)
            ? new RestoreMarkers(workspace).deletions()
            : path -> false;
    for (Manifest.Entry file : before.files()) {
      String path = file.path();
      if (!live.containsKey(path)
          && (file.isUnrestored() ? !deleted.test(path) && !isBelowAFile(path) : isHidden(path))) {
        keep(file);
      }
    }
  }

  private boolean isBelowAFile(String path) {
    return versionsAlong(path).anyMatch(version -> !Manifest.isFolder(version));
  }

  /** Whether it may exist although it was not listed. */
  private boolean isHidden(String path) {
    return unlisted || versionsAlong(path).anyMatch(FileBatches.UNREADABLE_FOLDER::equals);
  }

  private Stream<String> versionsAlong(String path) {
    return WorkspacePaths.lineage(path).stream().map(live::get).filter(Objects::nonNull);
  }

  /** Each group is the names of one file. */
  private void copy(FileBatches source, Collection<List<String>> groups) throws IOException {
    copier.copy(source, groups.stream().map(names -> names.get(0)).toList());
    List<List<String>> otherNames = new ArrayList<>();
    for (List<String> names : groups) {
      FileCopier.Copy copy = copier.copyOf(names.get(0));
      if (copy != null) {
        names.forEach(path -> copied.put(path, copy));
      } else if (copier.isGone(names.get(0))) {
        keepAsStored(names.get(0)); // It may have moved to a place that was listed before it came.
        names.stream().skip(1).map(List::of).forEach(otherNames::add);
      } else {
        unsaved.addAll(names);
        names.forEach(this::keepAsStored);
      }
    }
    if (!otherNames.isEmpty()) {
      copy(source, otherNames);
    }
  }

  private void keepAsStored(String path) {
    Manifest.Entry last = stored.get(path);
    if (last != null && !last.folder()) {
      keep(last);
    }
  }

  /** The last manifest with the files as they are now. Valid once the writer has finished. */
  Manifest manifest() {
    NavigableMap<String, Manifest.Entry> files = new TreeMap<>(kept);
    copied.forEach(
        (path, copy) ->
            files.put(
                path,
                new Manifest.Entry(path, false, live.getOrDefault(path, ""), copy.segments())));
    SetupFiles setup = before.setup();
    return before
        .withFiles(List.copyOf(files.values()))
        .withSetup(setup == null ? null : setup.withDeleted(deletedOf(setup, files.keySet())))
        .withUnsaved(unsaved.stream().limit(MAX_UNSAVED).toList());
  }

  private List<String> deletedOf(SetupFiles setup, Set<String> own) {
    return Stream.concat(
            setup.deleted().stream(),
            setup.files().stream().map(SetupFiles.Entry::path).filter(path -> !isHidden(path)))
        .filter(path -> !live.containsKey(path) && !own.contains(path))
        .distinct()
        .toList();
  }

  /** Small unchanged files can keep large chunks alive. Past a point, all are written afresh. */
  private static boolean isWasteful(Manifest last) {
    List<Manifest.Segment> used =
        Stream.concat(
                last.files().stream()
                    .filter(file -> !file.isUnrestored())
                    .flatMap(file -> file.dataSegments().stream()),
                last.variables().stream())
            .toList();
    long storedBytes =
        used.stream()
            .map(Manifest.Segment::chunk)
            .distinct()
            .mapToLong(CheckpointRepository::sizeOf)
            .sum();
    return storedBytes > 2 * used.stream().mapToLong(Manifest.Segment::length).sum() + SPARE_BYTES;
  }
}
