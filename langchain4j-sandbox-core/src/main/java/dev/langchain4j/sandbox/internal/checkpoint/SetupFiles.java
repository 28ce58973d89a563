package dev.langchain4j.sandbox.internal.checkpoint;

import static java.util.stream.Collectors.toMap;

import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.internal.Sha256;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.io.OutputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * What a spec's set-up put in a workspace. A checkpoint has the content only of those files that
 * the conversation changed, so the others follow the spec.
 *
 * @param files all that it made, as they were before anything was restored
 * @param deleted the paths that the conversation deleted, of this set-up or an earlier one
 */
record SetupFiles(List<SetupFiles.Entry> files, List<String> deleted) {
  static final SetupFiles NONE = new SetupFiles(List.of(), List.of());

  /** Begins the version of a file in a workspace that has no versions. */
  private static final String DIGEST = "sha256-";

  /** A file or a folder. */
  record Entry(String path, long size, String version) {
    boolean folder() {
      return Manifest.isFolder(version);
    }

    /** The version that {@link Workspace#versions()} gives while it is unchanged. */
    String listedVersion() {
      return version.startsWith(DIGEST) ? "" : version;
    }

    boolean isUnchanged(Workspace workspace, String listed) throws IOException {
      if (folder() || Manifest.isFolder(listed)) {
        return folder() && Manifest.isFolder(listed);
      }
      return version.equals(version.startsWith(DIGEST) ? digest(workspace, path) : listed);
    }
  }

  /** Takes stock of a workspace in which nothing but the set-up has run. */
  static SetupFiles of(Workspace workspace) throws IOException {
    Map<String, Long> sizes = new HashMap<>();
    for (FileInfo file : workspace.list(WorkspacePaths.ROOT)) {
      sizes.put(file.path(), file.size());
    }
    List<Entry> files = new ArrayList<>();
    for (Map.Entry<String, String> file : new TreeMap<>(workspace.versions()).entrySet()) {
      String path = file.getKey();
      String version = file.getValue().isEmpty() ? digest(workspace, path) : file.getValue();
      files.add(new Entry(path, sizes.getOrDefault(path, 0L), version));
    }
    return new SetupFiles(files, List.of());
  }

  static String digest(Workspace workspace, String path) throws IOException {
    MessageDigest digest = Sha256.start();
    workspace.read(path, new DigestOutputStream(OutputStream.nullOutputStream(), digest));
    return DIGEST + HexFormat.of().formatHex(digest.digest());
  }

  SetupFiles withDeleted(List<String> paths) {
    return new SetupFiles(files, paths);
  }

  Map<String, Entry> byPath() {
    return files.stream().collect(toMap(Entry::path, file -> file));
  }

  /** Those that the conversation has not deleted. */
  List<Entry> remaining() {
    Set<String> gone = Set.copyOf(deleted);
    return files.stream().filter(file -> !gone.contains(file.path)).toList();
  }
}
