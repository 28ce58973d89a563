package dev.langchain4j.sandbox.internal.text;

import dev.langchain4j.sandbox.DataSet;
import dev.langchain4j.sandbox.SandboxSpec.Limit;
import dev.langchain4j.sandbox.spi.Capabilities;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Names the workspace when code has tried another interpreter's folder, such as /mnt/outputs. */
final class OutsideWorkspace {
  private static final Phrases READ_ONLY = new Phrases("Read-only file system", "EROFS");
  private static final Phrases REFUSED =
      new Phrases(
          "Permission denied", "EACCES", "No such file", "ENOENT", "non-existent directory");

  /** An absolute path that is neither writable nor part of the system. */
  private static final Pattern FOREIGN_PATH =
      Pattern.compile(
          "(?<![^\\s'\"‘(])/(?!(workspace|mnt/data|tmp|dev|proc|sys|usr|s?bin|lib|opt|etc)(?![\\w.-]))\\w");

  private OutsideWorkspace() {}

  static Optional<String> note(String output, List<DataSet> dataSets, Capabilities capabilities) {
    boolean refused =
        READ_ONLY.occurIn(output)
            || (REFUSED.occurIn(output)
                && output.lines().anyMatch(line -> refusesForeignPath(line, dataSets)));
    return refused && hasOurMounts(capabilities)
        ? Optional.of(
            "Files belong in /workspace, where the user's files are and where they can download yours. Outside it, only /tmp can be written, for scratch files")
        : Optional.empty();
  }

  /** A file that is missing or unreadable in a data set was looked for in the right place. */
  private static boolean refusesForeignPath(String line, List<DataSet> dataSets) {
    return REFUSED.occurIn(line)
        && FOREIGN_PATH.matcher(line).find()
        && dataSets.stream().noneMatch(data -> line.contains(data.target()));
  }

  /** A service that enforces none of our limits also has a file system of its own design. */
  private static boolean hasOurMounts(Capabilities capabilities) {
    return capabilities.isolated()
        && !capabilities.unenforced().containsAll(EnumSet.allOf(Limit.class));
  }
}
