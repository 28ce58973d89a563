package dev.langchain4j.sandbox.internal.checkpoint;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_EMPTY;
import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectReader;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.internal.protocol.FileBatches;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * What one checkpoint holds, in the form that docs/stored-formats.md describes.
 *
 * @param incarnation the environment that it was taken of; empty for a reset or a deletion
 * @param lastCell the id of the last cell that it includes, or empty
 * @param files the conversation's own, and none that is as the set-up made it
 * @param index the kernel's description of the variables; empty if there are none
 * @param carried earlier streams, newest first, with variables that no kernel has loaded since
 * @param setup null if it does not say which of its files are the set-up's
 * @param unsaved the first files and folders that could not be read, and so are older or missing
 */
record Manifest(
    Instant at,
    String incarnation,
    String lastCell,
    List<Manifest.Entry> files,
    String index,
    List<Manifest.Segment> variables,
    List<StoredVariables> carried,
    @Nullable SetupFiles setup,
    List<String> unsaved) {
  /** Version 2 adds {@code carried}, whose chunks a reader of version 1 would delete. */
  private static final int NEWEST_VERSION = 2;

  /** Begins the version of a stored file that is not in the manifest's incarnation. */
  private static final String UNRESTORED = "unrestored:";

  private static final Pattern FIRST_LINE = Pattern.compile("sandbox-checkpoint (\\d{1,9}) (\\S+)");

  private static final ObjectReader READER =
      Json.MAPPER.readerFor(Body.class).without(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  /** The JSON after the first line. The names of these records' components are the stored ones. */
  private record Body(
      String at,
      String incarnation,
      String lastCell,
      String index,
      List<Segment> variables,
      List<Entry> files,
      @JsonInclude(NON_EMPTY) @Nullable List<StoredVariables> carried,
      @JsonInclude(NON_NULL) @Nullable SetupFiles setup,
      @JsonInclude(NON_EMPTY) @Nullable List<String> unsaved) {}

  /** A run of bytes in a chunk. */
  @JsonFormat(shape = JsonFormat.Shape.ARRAY)
  @JsonPropertyOrder({"chunk", "offset", "length"})
  record Segment(String chunk, int offset, int length) {
    Segment in(String otherChunk) {
      return new Segment(otherChunk, offset, length);
    }
  }

  /** A file or a folder. Its version only means something in the manifest's incarnation. */
  @JsonAutoDetect(isGetterVisibility = JsonAutoDetect.Visibility.NONE)
  record Entry(String path, boolean folder, String version, List<Segment> segments) {
    Entry with(String otherVersion, List<Segment> otherSegments) {
      return new Entry(path, folder, otherVersion, otherSegments);
    }

    long size() {
      return segments.stream().mapToLong(Segment::length).sum();
    }

    /** Those that are not holes. */
    List<Segment> dataSegments() {
      return segments.stream().filter(part -> !CheckpointRepository.isZeros(part.chunk)).toList();
    }

    /** Whether it is only in the store, so that its absence from the workspace is no deletion. */
    boolean isUnrestored() {
      return version.startsWith(UNRESTORED);
    }

    Entry unrestored() {
      return with(UNRESTORED + storedVersion(), segments);
    }

    /** The version that it last had in a workspace. */
    String storedVersion() {
      return isUnrestored() ? version.substring(UNRESTORED.length()) : version;
    }

    boolean isFormerSetup() {
      return path.startsWith(SetupMigration.FORMER);
    }

    boolean isWithin(String other) {
      return other.equals(WorkspacePaths.ROOT) || (path + "/").startsWith(other + "/");
    }
  }

  static Manifest erased(Instant at) {
    return new Manifest(at, "", "", List.of(), "", List.of(), List.of(), null, List.of());
  }

  boolean isErased() {
    return incarnation.isEmpty();
  }

  SetupFiles setupOrNone() {
    return requireNonNullElse(setup, SetupFiles.NONE);
  }

  static boolean isFolder(String version) {
    return version.equals(Workspace.FOLDER) || version.equals(FileBatches.UNREADABLE_FOLDER);
  }

  Manifest taken(Instant time, String of, String cell) {
    return new Manifest(time, of, cell, files, index, variables, carried, setup, unsaved);
  }

  Manifest withFiles(List<Entry> others) {
    return new Manifest(
        at, incarnation, lastCell, others, index, variables, carried, setup, unsaved);
  }

  Manifest withVariables(String newIndex, List<Segment> stream, List<StoredVariables> earlier) {
    return new Manifest(
        at, incarnation, lastCell, files, newIndex, stream, earlier, setup, unsaved);
  }

  Manifest withSetup(@Nullable SetupFiles other) {
    return new Manifest(
        at, incarnation, lastCell, files, index, variables, carried, other, unsaved);
  }

  Manifest withUnsaved(List<String> paths) {
    return new Manifest(at, incarnation, lastCell, files, index, variables, carried, setup, paths);
  }

  /** The same state for another conversation, which has the chunks under other names. */
  Manifest copy(Instant time, UnaryOperator<String> chunkNames) {
    UnaryOperator<List<Segment>> moved =
        segments -> segments.stream().map(part -> part.in(chunkNames.apply(part.chunk))).toList();
    return taken(time, "fork", "")
        .withFiles(
            files.stream()
                .map(file -> file.with(file.version, moved.apply(file.segments)))
                .toList())
        .withVariables(
            index,
            moved.apply(variables),
            carried.stream()
                .map(
                    old ->
                        new StoredVariables(old.index(), moved.apply(old.segments()), old.names()))
                .toList());
  }

  Map<String, Entry> filesByPath() {
    return files.stream().collect(Collectors.toMap(Entry::path, file -> file));
  }

  /** What {@link Workspace#versions()} gives if no file has changed since. */
  Map<String, String> versions() {
    Map<String, String> versions = new HashMap<>();
    setupOrNone().remaining().forEach(file -> versions.put(file.path(), file.listedVersion()));
    for (Entry file : files) {
      if (file.isUnrestored()) {
        versions.remove(file.path);
      } else {
        versions.put(file.path, file.version);
      }
    }
    return versions;
  }

  /** Every stream of variables, newest first. */
  List<StoredVariables> streams() {
    return index.isEmpty()
        ? carried
        : Stream.concat(Stream.of(StoredVariables.whole(index, variables)), carried.stream())
            .toList();
  }

  List<String> variableNames() {
    return streams().stream().flatMap(stream -> stream.names().stream()).toList();
  }

  Set<String> chunks() {
    return Stream.of(
            files.stream().map(Entry::segments),
            Stream.of(variables),
            carried.stream().map(StoredVariables::segments))
        .flatMap(lists -> lists.flatMap(List::stream))
        .map(Segment::chunk)
        .collect(Collectors.toSet());
  }

  static String checksum(byte[] bytes, int offset) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, offset, bytes.length - offset);
    return HexFormat.of().toHexDigits((int) crc.getValue());
  }

  byte[] encode() {
    byte[] body =
        Json.bytes(
            Json.MAPPER.valueToTree(
                new Body(
                    at.toString(),
                    incarnation,
                    lastCell,
                    index,
                    variables,
                    files,
                    carried,
                    setup,
                    unsaved)));
    int version = carried.isEmpty() ? 1 : 2;
    byte[] line =
        ("sandbox-checkpoint " + version + " " + checksum(body, 0) + "\n").getBytes(UTF_8);
    return ByteBuffer.allocate(line.length + body.length).put(line).put(body).array();
  }

  static Manifest decode(byte[] record) throws IOException {
    Matcher line =
        FIRST_LINE.matcher(
            new String(record, 0, Math.min(record.length, 100), StandardCharsets.ISO_8859_1));
    if (!line.lookingAt() || line.end() == record.length) {
      throw CheckpointException.damaged();
    }
    if (Integer.parseInt(line.group(1)) > NEWEST_VERSION) {
      throw new CheckpointException(NoteKind.NEWER_FORMAT.with(line.group(1)));
    }
    int start = line.end() + 1;
    if (!line.group(2).equals(checksum(record, start))) {
      throw CheckpointException.damaged();
    }
    Body body = READER.readValue(record, start, record.length - start);
    Stream<String> setupPaths =
        requireNonNullElse(body.setup, SetupFiles.NONE).files().stream()
            .map(SetupFiles.Entry::path);
    if (!Stream.concat(body.files.stream().map(Entry::path), setupPaths)
        .allMatch(WorkspacePaths::isNormal)) {
      throw CheckpointException.damaged();
    }
    return new Manifest(
        Instant.parse(body.at),
        body.incarnation,
        body.lastCell,
        body.files,
        body.index,
        body.variables,
        requireNonNullElse(body.carried, List.of()),
        body.setup,
        requireNonNullElse(body.unsaved, List.of()));
  }
}
