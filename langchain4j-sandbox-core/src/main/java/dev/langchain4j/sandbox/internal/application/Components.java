package dev.langchain4j.sandbox.internal.application;

import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.application.Component.Kind;
import dev.langchain4j.sandbox.internal.application.Component.Sizes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.ClosedFileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * Finds packages and skills in their sources, and holds them to their bounds. Whatever is wrong
 * with them is an {@link IllegalArgumentException}.
 */
public final class Components {
  private static final int MAX_FILES = 5000;
  private static final int MAX_FILE_BYTES = 16 << 20;
  private static final long MAX_BYTES = 64L << 20;

  /** Of each kind. The model is told of them all, with every request. */
  private static final int MAX_COMPONENTS = 100;

  /** A sandbox's file system allows one file for each so many bytes of its size. */
  private static final int BYTES_PER_INODE = 8192;

  private static final Pattern IDENTIFIER = Pattern.compile("[\\p{L}_][\\p{L}\\p{Nd}_]*");

  private Components() {}

  /** The source is a package's folder, or a module's file. */
  public static List<Component> pythonPackage(Source source) {
    NavigableMap<String, Source.File> files = list(source);
    boolean isModule = files.containsKey("") && source.name().endsWith(".py");
    if (!isModule && files.keySet().stream().noneMatch(path -> path.endsWith(".py"))) {
      throw new IllegalArgumentException(
          source + " is neither a .py file nor a folder with one. Unpack a wheel or an archive");
    }
    String name = isModule ? source.name().replaceFirst("\\.py$", "") : source.name();
    if (!IDENTIFIER.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "Python cannot import %s by the name %s. Give the package's own folder, named with letters, digits and _"
              .formatted(source, Text.quote(name)));
    }
    String target = "python/" + source.name();
    return List.of(
        new Component(Kind.PYTHON_PACKAGE, name, "", source, "", target, Sizes.of(files)));
  }

  /** The source is a folder of skills, or one skill's folder. */
  public static List<Component> skills(Source source) {
    NavigableMap<String, Source.File> files = list(source);
    if (files.containsKey(SkillHeader.FILE)) {
      return List.of(skill(source, "", source.name(), files));
    }
    List<Component> skills =
        files.keySet().stream()
            .filter(path -> path.contains("/"))
            .map(path -> path.substring(0, path.indexOf('/')))
            .distinct()
            .map(folder -> skill(source, folder + "/", folder, files))
            .toList();
    if (skills.isEmpty()) {
      throw new IllegalArgumentException(
          source + " has no skills. It must be a folder of folders, each with a SKILL.md");
    }
    return skills;
  }

  private static Component skill(
      Source source, String prefix, String name, NavigableMap<String, Source.File> ofSource) {
    NavigableMap<String, Source.File> files = Component.below(prefix, ofSource);
    String location = source + "/" + prefix + SkillHeader.FILE;
    Source.File instructions = files.get(SkillHeader.FILE);
    if (instructions == null) {
      throw new IllegalArgumentException(
          location
              + " is missing. Each folder among the skills must have a file of just that name");
    }
    String description = new SkillHeader(location).descriptionOf(name, instructions);
    return new Component(
        Kind.SKILL, name, description, source, prefix, "skills/" + name, Sizes.of(files));
  }

  private static NavigableMap<String, Source.File> list(Source source) {
    NavigableMap<String, Source.File> files;
    try {
      files = source.list(MAX_FILES);
    } catch (NoSuchFileException e) {
      throw new IllegalArgumentException("There is no file or folder " + e.getFile(), e);
    } catch (IOException | ClosedFileSystemException e) {
      throw new IllegalArgumentException("Could not read " + source + ": " + e, e);
    }
    files.forEach(
        (path, file) -> {
          if (file.size() > MAX_FILE_BYTES) {
            throw new IllegalArgumentException(
                "%s/%s is over the %s that one file may have. Mount it as a data set"
                    .formatted(source, path, Text.size(MAX_FILE_BYTES)));
          }
        });
    checkBounds(Sizes.of(files), source.toString());
    return files;
  }

  private static void checkBounds(Sizes sizes, String what) {
    if (sizes.files() > MAX_FILES || sizes.bytes() > MAX_BYTES) {
      throw new IllegalArgumentException(
          "Packages and skills may have %d files and %s in all, and %s would have more. Put large ones in the image"
              .formatted(MAX_FILES, Text.size(MAX_BYTES), what));
    }
  }

  /** Checks what one spec has in all. */
  public static void checkTogether(List<Component> components) {
    for (Kind kind : Kind.values()) {
      Map<String, Source> sources = new HashMap<>();
      for (Component component : components) {
        Source other =
            component.kind() == kind ? sources.put(component.name(), component.source()) : null;
        if (other != null) {
          throw new IllegalArgumentException(
              "Both %s and %s supply %s. Rename one, or leave it out"
                  .formatted(other, component.source(), Text.quote(component.name())));
        }
      }
      String what = kind == Kind.SKILL ? "the number of skills" : "the number of Python packages";
      Checks.between(sources.size(), 0, MAX_COMPONENTS, what);
    }
    checkBounds(total(components), "this spec");
  }

  /** They may take half of {@code /tmp}, which is 3/16 of the room for files. */
  public static void checkRoom(List<Component> components, long fileBytes) {
    Sizes sizes = total(components);
    long needed = sizes.bytes() + (long) sizes.files() * BYTES_PER_INODE;
    long room = fileBytes / 32 * 3;
    if (needed > room) {
      throw new IllegalArgumentException(
          "The packages and skills need %s in a sandbox, and may take half of its /tmp, which is %s. Raise memoryBytes or fileBytes"
              .formatted(Text.size(needed), Text.size(room)));
    }
  }

  private static Sizes total(List<Component> components) {
    return components.stream().map(Component::sizes).reduce(new Sizes(0, 0), Sizes::plus);
  }

  /** Lists the sources again. The paths are those in a sandbox. */
  public static Map<String, Supplier<byte[]>> files(List<Component> components) {
    Map<Source, NavigableMap<String, Source.File>> listings = new HashMap<>();
    NavigableMap<String, Source.File> files = new TreeMap<>();
    for (Component component : components) {
      NavigableMap<String, Source.File> own =
          component.select(listings.computeIfAbsent(component.source(), Components::list));
      if (own.isEmpty()) {
        throw new IllegalArgumentException(
            component.source() + " no longer has " + Text.quote(component.name()));
      }
      files.putAll(own);
    }
    checkBounds(Sizes.of(files), "this spec");
    Map<String, Supplier<byte[]>> readers = new TreeMap<>();
    files.forEach(
        (path, file) -> readers.put(path, () -> Failures.io("read " + path, () -> read(file))));
    return readers;
  }

  static byte[] read(Source.File file) throws IOException {
    try (InputStream content = file.content().get()) {
      byte[] bytes = content.readNBytes(MAX_FILE_BYTES);
      if (content.read() >= 0) {
        throw new IOException("It has grown past " + Text.size(MAX_FILE_BYTES));
      }
      return bytes;
    }
  }
}
