package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.internal.journal.FileHistory;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds the set-up's files in a checkpoint that holds them among the conversation's own, as the
 * first release's do. The journal records what uploads and cells wrote, and not what the set-up
 * did, so a stored file that a complete journal never names is the set-up's.
 *
 * <p>That is an inference, so nothing is erased on it: such a file moves to {@link #FORMER}, where
 * it stays in the store and is never restored.
 */
final class SetupMigration {
  static final String FORMER = WorkspacePaths.PRIVATE_FOLDER + "/former-setup/";

  private static final Pattern OF_A_TOOL = Pattern.compile("(^|/)(\\.|node_modules/)");

  private final Manifest manifest;
  private final FileHistory history;
  private final SetupFiles setup;
  private final Map<String, SetupFiles.Entry> supplied;
  private final Workspace live;
  private final Workspace stored;

  /** {@code live} holds what {@code setup} lists, and nothing else yet. */
  SetupMigration(
      Manifest manifest,
      CheckpointRepository repository,
      FileHistory history,
      SetupFiles setup,
      Workspace live) {
    this.manifest = manifest;
    this.history = history;
    this.setup = setup;
    this.live = live;
    supplied = setup.byPath();
    stored = new StoredWorkspace(manifest, new ChunkReader(repository));
  }

  Manifest migrate() throws IOException {
    boolean complete = history.isCompleteThrough(manifest.lastCell());
    List<Manifest.Entry> files = new ArrayList<>();
    Set<String> setupFolders = new HashSet<>();
    for (Manifest.Entry file : manifest.files()) {
      if (file.folder() || history.wasWritten(file.path())) {
        files.add(file);
      } else if (isSameAsSupplied(file)) {
        setupFolders.addAll(WorkspacePaths.lineage(file.path()));
      } else if (complete && canSetAside(file.path())) {
        setupFolders.addAll(WorkspacePaths.lineage(file.path()));
        files.add(
            new Manifest.Entry(FORMER + file.path(), false, "", file.segments()).unrestored());
      } else {
        files.add(file);
      }
    }
    // Restoring a file makes the folders above it, so those that are still needed come back.
    files.removeIf(file -> file.folder() && setupFolders.contains(file.path()));
    Set<String> present = manifest.filesByPath().keySet();
    List<String> deleted =
        setup.files().stream()
            .map(SetupFiles.Entry::path)
            .filter(path -> !present.contains(path) && history.wasDeleted(path))
            .toList();
    return manifest.withFiles(files).withSetup(setup.withDeleted(deleted));
  }

  /** Tells the model which files a migration has set aside. */
  static Note describe(Manifest migrated) {
    List<String> paths =
        migrated.files().stream()
            .filter(Manifest.Entry::isFormerSetup)
            .map(file -> file.path().substring(FORMER.length()))
            .toList();
    return paths.isEmpty() ? Note.NONE : NoteKind.SETUP_UPDATED.with(paths);
  }

  private boolean isSameAsSupplied(Manifest.Entry file) throws IOException {
    SetupFiles.Entry now = supplied.get(file.path());
    return now != null
        && !now.folder()
        && now.size() == file.size()
        && SetupFiles.digest(live, file.path()).equals(SetupFiles.digest(stored, file.path()));
  }

  /** The journal names neither what tools keep nor what a job wrote after the last cell. */
  private boolean canSetAside(String path) {
    boolean mayBeOwn = history.mayHaveUnrecordedFiles() || OF_A_TOOL.matcher(path).find();
    return WorkspacePaths.isNormal(FORMER + path)
        && !WorkspacePaths.isPrivate(path)
        && (supplied.containsKey(path) || !mayBeOwn);
  }
}
