package dev.langchain4j.sandbox.testing;

import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** Files in memory. A folder exists while it holds a file. */
final class FakeWorkspace implements Workspace {
  final Map<String, byte[]> files = new ConcurrentHashMap<>();

  @Override
  public long write(String path, InputStream content) throws IOException {
    byte[] bytes = content.readAllBytes();
    files.put(path, bytes);
    return bytes.length;
  }

  @Override
  public void read(String path, OutputStream target) throws IOException {
    target.write(
        Optional.ofNullable(files.get(path))
            .orElseThrow(() -> Failures.noSuchFile(Text.quote(path))));
  }

  @Override
  public List<FileInfo> list(String path) {
    String prefix = path.equals(WorkspacePaths.ROOT) ? "" : path + "/";
    Map<String, FileInfo> entries = new TreeMap<>();
    files.forEach(
        (name, bytes) -> {
          if ((name + "/").startsWith(prefix)
              && !(prefix.isEmpty() && WorkspacePaths.isPrivate(name))) {
            entries.put(name, FileInfo.file(name, bytes.length));
            for (int slash = name.indexOf('/', prefix.length());
                slash >= 0;
                slash = name.indexOf('/', slash + 1)) {
              entries.put(name.substring(0, slash), FileInfo.folder(name.substring(0, slash)));
            }
          }
        });
    if (entries.isEmpty() && !prefix.isEmpty()) {
      throw Failures.noSuchFile(Text.quote(path));
    }
    return List.copyOf(entries.values());
  }

  @Override
  public void delete(String path) {
    if (!files.keySet().removeIf(name -> (name + "/").startsWith(path + "/"))) {
      throw Failures.noSuchFile(Text.quote(path));
    }
  }
}
