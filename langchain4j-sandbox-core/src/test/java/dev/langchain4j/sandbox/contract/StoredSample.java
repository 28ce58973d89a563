package dev.langchain4j.sandbox.contract;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.stream.Stream;

/** A store that format version 1 wrote, which every later release must open. */
public final class StoredSample {
  public static final String APPLICATION = "sample";

  private StoredSample() {}

  /** Returns a time soon after it was written, for a clock that keeps it from expiring. */
  public static Instant copyTo(Path folder) throws IOException {
    return copyTo(folder, "v1");
  }

  /** As {@link #copyTo(Path)}, for the sample of a later version. */
  public static Instant copyTo(Path folder, String version) throws IOException {
    Path sample = Path.of("src/test/resources/stored", version);
    try (Stream<Path> files = Files.walk(sample)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path copy = folder.resolve(sample.relativize(file).toString());
        Files.createDirectories(copy.getParent());
        Files.copy(file, copy);
      }
    }
    return Instant.parse("2026-12-25T12:00:00Z");
  }
}
