package dev.langchain4j.sandbox.internal;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.regex.Pattern;

/** The folders that stores keep users' data in. */
public final class Folders {
  private static final Pattern NAME = Pattern.compile("\\w[\\w.-]{0,199}");

  private Folders() {}

  /** Makes the folder if need be, for its owner alone, and checks that it can be written to. */
  public static Path createPrivate(Path folder) {
    try {
      if (!Files.isDirectory(Checks.notNull(folder, "folder"))) {
        Files.createDirectories(folder);
        if (folder.getFileSystem().supportedFileAttributeViews().contains("posix")) {
          Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
        }
      }
      if (!Files.isWritable(folder)) {
        throw new AccessDeniedException(folder.toString());
      }
      return folder;
    } catch (IOException e) {
      throw Failures.io("use the folder " + folder, e);
    }
  }

  /** A direct entry of the folder, whatever the name. */
  public static Path entry(Path folder, String name) {
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException("Not a name in a store: " + Text.quote(name));
    }
    return folder.resolve(name);
  }
}
