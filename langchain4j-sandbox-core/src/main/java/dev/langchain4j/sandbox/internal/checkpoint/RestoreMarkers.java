package dev.langchain4j.sandbox.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.internal.kernel.ByteLimit;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a save must know of its sandbox's restore. It is kept in the sandbox's private folder,
 * because the instance that saves may be another than the one that restored. What is written after
 * the files are restored is empty, so that it fits in a full workspace.
 */
record RestoreMarkers(Workspace workspace) {
  private static final String FOLDER = WorkspacePaths.PRIVATE_FOLDER + "/restore";
  private static final String SETUP = FOLDER + "/setup.json";
  private static final String INCOMPLETE = FOLDER + "/incomplete";
  private static final int MAX_SETUP_BYTES = 16 << 20;

  void recordSetup(SetupFiles setup) throws IOException {
    workspace.write(SETUP, new ByteArrayInputStream(Json.MAPPER.writeValueAsBytes(setup)));
  }

  void recordIncomplete() throws IOException {
    workspace.write(INCOMPLETE, InputStream.nullInputStream());
  }

  /** Says that the application deleted a file that was not restored, or a folder with some. */
  void recordDeletion(String path) throws IOException {
    workspace.write(deletionOf(path), InputStream.nullInputStream());
  }

  /** Tells which of the files that were not restored have been deleted since. */
  Predicate<String> deletions() {
    Set<String> markers = names();
    return path ->
        !markers.isEmpty()
            && WorkspacePaths.lineage(path).stream()
                .anyMatch(part -> markers.contains(deletionOf(part)));
  }

  private static String deletionOf(String path) {
    return FOLDER + "/deleted-" + UUID.nameUUIDFromBytes(path.getBytes(UTF_8));
  }

  /**
   * Makes of a stored manifest what the instance that restored it here has in memory.
   *
   * @param present the paths that the workspace has
   * @param hasSetup whether the spec has a set-up
   */
  Manifest adopt(Manifest stored, Set<String> present, boolean hasSetup) throws IOException {
    Set<String> markers = names();
    SetupFiles setup = markers.contains(SETUP) ? readSetup() : hasSetup ? null : SetupFiles.NONE;
    List<String> deleted = stored.setupOrNone().deleted();
    boolean incomplete = markers.contains(INCOMPLETE);
    return stored
        .withSetup(setup == null ? null : setup.withDeleted(deleted))
        .withFiles(
            stored.files().stream()
                .map(
                    file -> incomplete && !present.contains(file.path()) ? file.unrestored() : file)
                .toList());
  }

  /** Null if the code has spoilt the record. */
  private @Nullable SetupFiles readSetup() throws IOException {
    try {
      SetupFiles setup =
          Json.MAPPER.readValue(
              ByteLimit.readAll(workspace, SETUP, MAX_SETUP_BYTES), SetupFiles.class);
      return isValid(setup) ? setup : null;
    } catch (JsonProcessingException e) {
      return null;
    }
  }

  private static boolean isValid(@Nullable SetupFiles setup) {
    return setup != null
        && setup.files() != null
        && setup.files().stream()
            .allMatch(
                file ->
                    file != null
                        && file.path() != null
                        && file.version() != null
                        && WorkspacePaths.isNormal(file.path()));
  }

  private Set<String> names() {
    try {
      return workspace.list(FOLDER).stream().map(FileInfo::path).collect(toSet());
    } catch (SandboxException e) {
      if (e.reason() == Reason.LOST || e.reason() == Reason.CANCELLED) {
        throw e;
      }
      return Set.of();
    }
  }
}
