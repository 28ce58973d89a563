package dev.langchain4j.sandbox.internal.application;

import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * One Python package or skill.
 *
 * @param description a skill's, or else empty
 * @param prefix what the relative paths of its files in the source start with
 * @param target its file or folder, relative to the application's folder in a sandbox
 * @param sizes what its files measured when it was added
 */
public record Component(
    Kind kind,
    String name,
    String description,
    Source source,
    String prefix,
    String target,
    Sizes sizes) {

  /** What it is. */
  public enum Kind {
    PYTHON_PACKAGE,
    SKILL
  }

  /** How many files there are, and their bytes together. */
  record Sizes(int files, long bytes) {
    static Sizes of(NavigableMap<String, Source.File> files) {
      return new Sizes(files.size(), files.values().stream().mapToLong(Source.File::size).sum());
    }

    Sizes plus(Sizes other) {
      return new Sizes(files + other.files, bytes + other.bytes);
    }
  }

  /** Picks its own from its source's files, and gives them their paths in a sandbox. */
  NavigableMap<String, Source.File> select(NavigableMap<String, Source.File> ofSource) {
    NavigableMap<String, Source.File> own = new TreeMap<>();
    below(prefix, ofSource)
        .forEach((path, file) -> own.put(path.isEmpty() ? target : target + "/" + path, file));
    return own;
  }

  /** The files whose paths start with the prefix, by the rest of their paths. */
  static NavigableMap<String, Source.File> below(
      String prefix, NavigableMap<String, Source.File> files) {
    NavigableMap<String, Source.File> found = new TreeMap<>();
    files
        .subMap(prefix, true, prefix + Character.MAX_VALUE, false)
        .forEach((path, file) -> found.put(path.substring(prefix.length()), file));
    return found;
  }
}
