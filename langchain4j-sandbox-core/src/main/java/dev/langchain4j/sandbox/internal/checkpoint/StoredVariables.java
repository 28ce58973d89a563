package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.internal.Json;
import java.util.List;
import java.util.function.Predicate;

/**
 * One stream of pickles. They share a memo, so the stream is only ever kept or dropped whole.
 *
 * @param index the kernel's description of the stream
 * @param names those of its variables that are part of the checkpoint
 */
record StoredVariables(String index, List<Manifest.Segment> segments, List<String> names) {
  static final int MAX_NAMES = 10_000;

  /** A stream with all the variables that its index names. */
  static StoredVariables whole(String index, List<Manifest.Segment> segments) {
    return new StoredVariables(
        index, segments, Json.strings(Json.parseOrMissing(index).path("names"), MAX_NAMES));
  }

  StoredVariables only(Predicate<String> wanted) {
    return new StoredVariables(index, segments, names.stream().filter(wanted).toList());
  }
}
