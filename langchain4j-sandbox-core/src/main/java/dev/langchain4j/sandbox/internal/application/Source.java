package dev.langchain4j.sandbox.internal.application;

import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Failures;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Path;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/** A file or folder of the application's, on a file system or in a jar. */
public sealed interface Source permits PathSource, JarSource {

  /** One of its files. */
  record File(long size, Failures.Io<InputStream> content) {}

  static Source of(Path path) {
    return new PathSource(Checks.notNull(path, "path").toAbsolutePath().normalize());
  }

  /** Takes what {@link Class#getResource} returned. */
  static Source of(@Nullable URL resource) {
    if (resource == null) {
      throw new IllegalArgumentException(
          "resource is null, so the class path has nothing of that name. For Class.getResource, start the name with a slash");
    }
    try {
      return resource.getProtocol().equals("file")
          ? of(Path.of(resource.toURI()))
          : JarSource.of(resource);
    } catch (IOException | URISyntaxException e) {
      throw new IllegalArgumentException("Could not read " + resource + ": " + e, e);
    }
  }

  /** The last part of its path. */
  String name();

  /**
   * Its files by their relative paths, which is the empty text if it is a file itself. It stops
   * once it has more than {@code most}.
   */
  NavigableMap<String, File> list(int most) throws IOException;

  /** Hidden files may hold secrets, and cached bytecode may be of another version of the code. */
  static boolean isLeftOut(String name) {
    return name.startsWith(".") || name.equals("__pycache__");
  }
}
