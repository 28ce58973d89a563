package dev.langchain4j.sandbox.internal.application;

import java.io.IOException;
import java.net.JarURLConnection;
import java.net.URL;
import java.util.Collections;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A file or folder in a jar. It is read through its URL's own handler, which for Spring Boot can
 * look into nested jars. The handler caches the open jar for all its users, so it is not closed.
 *
 * @param entry its path in the jar, with no slash at the end
 */
record JarSource(URL url, String entry) implements Source {

  static JarSource of(URL url) throws IOException {
    if (!url.getProtocol().equals("jar")
        || !(url.openConnection() instanceof JarURLConnection jar)) {
      throw new IllegalArgumentException(
          url + " is neither on a file system nor in a jar. Copy it to a folder, and give that");
    }
    String entry = jar.getEntryName();
    return new JarSource(url, entry == null ? "" : entry.replaceFirst("/$", ""));
  }

  @Override
  public String name() {
    return entry.substring(entry.lastIndexOf('/') + 1);
  }

  @Override
  public NavigableMap<String, File> list(int most) throws IOException {
    JarFile jar = ((JarURLConnection) url.openConnection()).getJarFile();
    String folder = entry.isEmpty() ? "" : entry + "/";
    NavigableMap<String, File> files = new TreeMap<>();
    for (JarEntry file : Collections.list(jar.entries())) {
      String path = file.getName();
      if (!file.isDirectory() && (path + "/").startsWith(folder) && files.size() <= most) {
        String relative = path.equals(entry) ? "" : path.substring(folder.length());
        if (Stream.of(relative.split("/", -1)).noneMatch(Source::isLeftOut)) {
          files.put(relative, new File(file.getSize(), () -> jar.getInputStream(file)));
        }
      }
    }
    return files;
  }

  /** By the URL's text, since {@link URL#equals} may look up a host. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof JarSource source && toString().equals(source.toString());
  }

  @Override
  public int hashCode() {
    return toString().hashCode();
  }

  @Override
  public String toString() {
    return url.toExternalForm().replaceFirst("/$", "");
  }
}
