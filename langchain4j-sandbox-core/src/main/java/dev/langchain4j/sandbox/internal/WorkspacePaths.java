package dev.langchain4j.sandbox.internal;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Checks paths in a workspace, as text. Links are the guest's to check. */
public final class WorkspacePaths {
  public static final String ROOT = ".";

  /** The library's own files in a workspace. They are not listed, announced or reported. */
  public static final String PRIVATE_FOLDER = ".sandbox";

  private static final int MAX_LENGTH = 4096;
  private static final List<String> ROOTS = List.of("/workspace/", "/mnt/data/");

  private WorkspacePaths() {}

  /** The path relative to the workspace, with no empty, {@code .} or {@code ..} part. */
  public static String normalize(String path) {
    if (Checks.notNull(path, "path").isEmpty()
        || path.length() > MAX_LENGTH
        || path.indexOf('\0') >= 0) {
      throw invalid(path, "a path has 1 to " + MAX_LENGTH + " characters and no NUL");
    }
    String relative = path + "/";
    if (path.startsWith("/")) {
      String root =
          ROOTS.stream()
              .filter(relative::startsWith)
              .findFirst()
              .orElseThrow(() -> invalid(path, "it is outside the workspace"));
      relative = relative.substring(root.length());
    }
    Deque<String> names = new ArrayDeque<>();
    for (String name : relative.split("/", -1)) {
      if (name.equals("..")) {
        if (names.pollLast() == null) {
          throw invalid(path, "it leads out of the workspace");
        }
      } else if (!name.isEmpty() && !name.equals(".")) {
        names.add(name);
      }
    }
    return names.isEmpty() ? ROOT : String.join("/", names);
  }

  /** As {@link #normalize}, where the workspace itself will not do. */
  public static String normalizeEntry(String path) {
    String normal = normalize(path);
    if (normal.equals(ROOT)) {
      throw invalid(path, "it is the workspace itself");
    }
    return normal;
  }

  /** Whether it names something in the workspace, and needs no normalizing. */
  public static boolean isNormal(String path) {
    try {
      return normalizeEntry(path).equals(path);
    } catch (SandboxException e) {
      return false;
    }
  }

  /** Whether a normal path is the library's own folder, or is in it. */
  public static boolean isPrivate(String path) {
    return (path + "/").startsWith(PRIVATE_FOLDER + "/");
  }

  /** The folders above a normal path, from the top down, and then the path itself. */
  public static List<String> lineage(String path) {
    List<String> paths = new ArrayList<>();
    for (int slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1)) {
      paths.add(path.substring(0, slash));
    }
    paths.add(path);
    return paths;
  }

  public static SandboxException invalid(String path, String why) {
    return new SandboxException(Reason.INVALID_PATH, "Cannot use " + Text.quote(path) + ": " + why);
  }
}
