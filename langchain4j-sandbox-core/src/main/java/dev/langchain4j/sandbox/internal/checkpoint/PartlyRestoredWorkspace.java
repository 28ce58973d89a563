package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * A live workspace, together with the stored files that could not be restored into it. The
 * application can still list, read and delete those.
 */
record PartlyRestoredWorkspace(
    Workspace live, CheckpointRepository repository, Supplier<Manifest> manifest)
    implements Workspace {

  @Override
  public void read(String path, OutputStream target) throws IOException {
    try {
      live.read(path, target);
    } catch (SandboxException e) {
      if (e.reason() != Reason.NOT_FOUND) {
        throw e;
      }
      unrestored(path).orElseThrow(() -> e).read(path, target);
    }
  }

  @Override
  public List<FileInfo> list(String path) {
    Optional<Workspace> unrestored = unrestored(path);
    if (unrestored.isEmpty()) {
      return live.list(path);
    }
    Map<String, FileInfo> all = new LinkedHashMap<>();
    unrestored.get().list(path).forEach(file -> all.put(file.path(), file));
    Failures.ignoreNotFound(() -> live.list(path).forEach(file -> all.put(file.path(), file)));
    return List.copyOf(all.values());
  }

  @Override
  public void delete(String path) {
    if (unrestored(path).isEmpty()) {
      live.delete(path);
      return;
    }
    Failures.ignoreNotFound(() -> live.delete(path));
    Failures.run("delete " + Text.quote(path), () -> new RestoreMarkers(live).recordDeletion(path));
  }

  /** The files at or below a path that are only in the store, if there are any. */
  private Optional<Workspace> unrestored(String path) {
    Manifest known = manifest.get();
    List<Manifest.Entry> files =
        known.files().stream().filter(file -> file.isUnrestored() && file.isWithin(path)).toList();
    if (!files.isEmpty()) {
      Predicate<String> deleted = new RestoreMarkers(live).deletions();
      files = files.stream().filter(file -> !deleted.test(file.path())).toList();
    }
    return files.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new StoredWorkspace(
                known.withSetup(null).withFiles(files), new ChunkReader(repository)));
  }

  @Override
  public long write(String path, InputStream content) throws IOException {
    return live.write(path, content);
  }

  @Override
  public void createFolder(String path) {
    live.createFolder(path);
  }

  @Override
  public Map<String, String> versions() {
    return live.versions();
  }

  @Override
  public Optional<String> summarize(String path) {
    return live.summarize(path);
  }
}
