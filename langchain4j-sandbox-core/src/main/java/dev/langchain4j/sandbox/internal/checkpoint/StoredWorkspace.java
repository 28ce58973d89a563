package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;

/** A checkpoint's files, to read without starting a sandbox. */
record StoredWorkspace(Manifest manifest, ChunkReader reader) implements Workspace {
  @Override
  public void read(String path, OutputStream target) throws IOException {
    Manifest.Entry entry =
        manifest.files().stream()
            .filter(file -> file.path().equals(path))
            .findFirst()
            .orElseThrow(() -> Failures.noSuchFile(Text.quote(path)));
    if (entry.folder()) {
      throw WorkspacePaths.invalid(path, "it is not a regular file");
    }
    reader.open(entry.segments()).transferTo(target);
  }

  @Override
  public List<FileInfo> list(String path) {
    boolean root = path.equals(WorkspacePaths.ROOT);
    List<Manifest.Entry> found =
        manifest.files().stream()
            .filter(
                file ->
                    root
                        ? !file.path().startsWith(WorkspacePaths.PRIVATE_FOLDER)
                        : (file.path() + "/").startsWith(path + "/"))
            .toList();
    if (found.isEmpty() && !root) {
      throw Failures.noSuchFile(Text.quote(path));
    }
    return found.stream()
        .filter(file -> !file.folder() || !file.path().equals(path))
        .map(
            file ->
                file.folder()
                    ? FileInfo.folder(file.path())
                    : FileInfo.file(file.path(), file.size()))
        .toList();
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
