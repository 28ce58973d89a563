package dev.langchain4j.sandbox;

import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A file or folder that {@link SandboxSpec.Builder#mountReadOnly} shows to a sandbox. */
public final class DataSet {
  private static final int MAX_COUNT = 32;
  private static final int MAX_TARGET_LENGTH = 200;
  private static final int MAX_DESCRIPTION_LENGTH = 1024;
  private static final Pattern PLAIN_PATH = Pattern.compile("(/(?!\\.\\.?(/|$))[^/\\p{Cntrl}]+)+");

  /** A mount would hide what the sandbox needs or, in the workspace, be saved as a user's file. */
  private static final Pattern RESERVED =
      Pattern.compile(
          "/(mnt|opt|var)|/(workspace|mnt/data|tmp|dev|proc|sys|run|etc|usr|s?bin|lib\\d*|opt/(venv|host))(/.*)?");

  private final Path source;
  private final String target;
  private final String description;

  DataSet(Path source, String target, String description) {
    this.source = fromRoot(Checks.notNull(source, "source"));
    this.target = Checks.notNull(target, "target");
    this.description = Checks.notBlank(description, "description").strip();
    Checks.between(target.length(), 1, MAX_TARGET_LENGTH, "the length of target");
    Checks.between(description.length(), 1, MAX_DESCRIPTION_LENGTH, "the length of description");
    if (!PLAIN_PATH.matcher(target).matches() || RESERVED.matcher(target).matches()) {
      throw new IllegalArgumentException(
          "A data set's target must be a plain absolute path outside the workspace and the system's folders, such as /data/prices, unlike "
              + Text.quote(target));
    }
  }

  /** On Windows, making {@code /data} absolute would give a remote engine's path a drive. */
  private static Path fromRoot(Path path) {
    boolean rooted = path.getFileSystem().getSeparator().equals(String.valueOf(path.getRoot()));
    return rooted ? path : path.toAbsolutePath();
  }

  /** The list with this one in it, in place of any that has the same target. */
  List<DataSet> addTo(List<DataSet> others) {
    List<DataSet> all = new ArrayList<>(others);
    all.removeIf(other -> other.target.equals(target));
    for (DataSet other : all) {
      if (target.startsWith(other.target + "/") || other.target.startsWith(target + "/")) {
        throw new IllegalArgumentException(
            "One data set cannot be mounted in another, as %s and %s would be"
                .formatted(target, other.target));
      }
    }
    all.add(this);
    Checks.between(all.size(), 1, MAX_COUNT, "the number of data sets");
    return List.copyOf(all);
  }

  /** An absolute path on the machine that runs the sandbox, which need not be this one. */
  public Path source() {
    return source;
  }

  /** An absolute path in the sandbox. */
  public String target() {
    return target;
  }

  /** What the model is told of it. */
  public String description() {
    return description;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DataSet data
        && source.equals(data.source)
        && target.equals(data.target)
        && description.equals(data.description);
  }

  @Override
  public int hashCode() {
    return Objects.hash(source, target, description);
  }

  @Override
  public String toString() {
    return "DataSet[" + source + " at " + target + "]";
  }
}
