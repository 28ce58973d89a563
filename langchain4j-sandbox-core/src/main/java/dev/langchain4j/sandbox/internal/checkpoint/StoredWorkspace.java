package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A checkpoint's files, to read without starting a sandbox. Thread-safe. */
final class StoredWorkspace implements Workspace {
  private final ChunkReader reader;
  private final Map<String, Manifest.Entry> stored;

  /** The stored files, the set-up's, and the folders above them. */
  private final NavigableMap<String, FileInfo> listed = new TreeMap<>();

  StoredWorkspace(Manifest manifest, ChunkReader reader) {
    this.reader = reader;
    stored = manifest.filesByPath();
    if (manifest.setup() != null) {
      manifest.setup().remaining().forEach(file -> add(file.path(), file.folder(), file.size()));
    }
    manifest.files().forEach(file -> add(file.path(), file.folder(), file.size()));
  }

  private void add(String path, boolean folder, long size) {
    WorkspacePaths.lineage(path).forEach(above -> listed.computeIfAbsent(above, FileInfo::folder));
    listed.put(path, folder ? FileInfo.folder(path) : FileInfo.file(path, size));
  }

  @Override
  public void read(String path, OutputStream target) throws IOException {
    if (find(path).isFolder()) {
      throw WorkspacePaths.invalid(path, "it is not a regular file");
    }
    Manifest.Entry entry = stored.get(path);
    if (entry == null) {
      throw new SetupFileNotStoredException();
    }
    reader.open(entry.segments()).transferTo(target);
  }

  private FileInfo find(String path) {
    FileInfo found = listed.get(path);
    if (found == null) {
      throw Failures.noSuchFile(Text.quote(path));
    }
    return found;
  }

  /** The stored files come last, in the order in which they are cheapest to read. */
  @Override
  public List<FileInfo> list(String path) {
    Collection<FileInfo> found;
    if (path.equals(WorkspacePaths.ROOT)) {
      found =
          listed.values().stream().filter(file -> !WorkspacePaths.isPrivate(file.path())).toList();
    } else if (find(path).isFolder()) {
      found = listed.subMap(path + "/", path + "0").values(); // '0' follows '/'.
    } else {
      return List.of(find(path));
    }
    List<FileInfo> ordered = new ArrayList<>();
    List<Manifest.Entry> files = new ArrayList<>();
    for (FileInfo file : found) {
      Manifest.Entry entry = stored.get(file.path());
      if (entry == null) {
        ordered.add(file);
      } else {
        files.add(entry);
      }
    }
    ChunkReader.inStoredOrder(files).forEach(file -> ordered.add(find(file.path())));
    return ordered;
  }

  @Override
  public long write(String path, InputStream content) {
    throw new UnsupportedOperationException("Only a live sandbox is written to");
  }

  @Override
  public void delete(String path) {
    throw new UnsupportedOperationException("Only a live sandbox is written to");
  }
}
