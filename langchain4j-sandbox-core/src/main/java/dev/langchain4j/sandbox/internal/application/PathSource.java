package dev.langchain4j.sandbox.internal.application;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;

/** A file or folder on any file system. A link in it must not lead out, to another tenant's. */
record PathSource(Path path) implements Source {

  @Override
  public String name() {
    return Objects.toString(path.getFileName(), "");
  }

  @Override
  public NavigableMap<String, File> list(int most) throws IOException {
    Path root = path.toRealPath();
    NavigableMap<String, File> files = new TreeMap<>();
    Files.walkFileTree(
        root,
        Set.of(FileVisitOption.FOLLOW_LINKS),
        Integer.MAX_VALUE,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes)
              throws IOException {
            return isWanted(folder, root) ? FileVisitResult.CONTINUE : FileVisitResult.SKIP_SUBTREE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes)
              throws IOException {
            if (isWanted(file, root)) {
              if (!attributes.isRegularFile()) {
                throw new IllegalArgumentException(file + " is neither a file nor a folder");
              }
              StringJoiner relative = new StringJoiner("/");
              root.relativize(file).forEach(part -> relative.add(part.toString()));
              files.put(
                  relative.toString(),
                  new File(attributes.size(), () -> Files.newInputStream(file)));
            }
            return files.size() > most ? FileVisitResult.TERMINATE : FileVisitResult.CONTINUE;
          }
        });
    return files;
  }

  private static boolean isWanted(Path entry, Path root) throws IOException {
    if (!entry.equals(root) && Source.isLeftOut(String.valueOf(entry.getFileName()))) {
      return false;
    }
    if (Files.isSymbolicLink(entry) && !entry.toRealPath().startsWith(root)) {
      throw new IllegalArgumentException(
          entry + " is a link that leads out of " + root + ". Copy it in, or add it by itself");
    }
    return true;
  }

  @Override
  public String toString() {
    return path.getFileSystem().equals(FileSystems.getDefault())
        ? path.toString()
        : path.toUri().toString();
  }
}
