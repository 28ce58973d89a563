package dev.langchain4j.sandbox;

import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.MimeBundle;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One piece of what a cell produced. Immutable. Its content is untrusted: show text as text, and
 * HTML or SVG only in a sandboxed frame.
 */
public final class Output {
  /** What an output is. Later releases may add kinds. */
  public enum Kind {
    STDOUT,
    STDERR,
    /** A chart, a picture, or whatever else was passed to {@code display()}. */
    DISPLAY,
    /** The last expression's value. */
    VALUE,
    /** The traceback of {@link Execution#error()}. */
    ERROR,
    /** Stands where output was left out, and says how much. */
    CUT
  }

  private static final List<String> IMAGE_TYPES =
      List.of("image/png", "image/jpeg", "image/gif", "image/webp");

  private static final MimeBundle NO_PARTS = MimeBundle.copyOf(Map.of());

  private final Kind kind;
  private final String text;
  private final MimeBundle parts;
  private final @Nullable String label;

  private Output(Kind kind, String text, MimeBundle parts, @Nullable String label) {
    this.kind = Checks.notNull(kind, "kind");
    this.text = Checks.notNull(text, "text");
    this.parts = parts;
    this.label = label;
  }

  /** For runtimes and tests: an output that is only text. */
  public static Output of(Kind kind, String text) {
    return new Output(kind, text, NO_PARTS, null);
  }

  /**
   * For runtimes and tests: a MIME bundle.
   *
   * @param text its plain form or, with a label, a one-line summary
   * @param parts its other forms, by MIME type
   * @param label see {@link #label()}
   */
  public static Output of(
      Kind kind, String text, Map<String, byte[]> parts, @Nullable String label) {
    return new Output(kind, text, MimeBundle.copyOf(parts), label);
  }

  public Kind kind() {
    return kind;
  }

  /** The text as written, terminal codes and all. For a chart or a picture, a one-line summary. */
  public String text() {
    return text;
  }

  /** {@code chart} or {@code image}, where {@link #text()} only sums the output up. */
  public Optional<String> label() {
    return Optional.ofNullable(label);
  }

  /** The forms that it has besides its text, such as {@code image/png} and {@code text/html}. */
  public Set<String> mimeTypes() {
    return parts.keySet();
  }

  /** A copy of one form's bytes. Text forms are UTF-8. */
  public Optional<byte[]> data(String mimeType) {
    return Optional.ofNullable(parts.get(mimeType));
  }

  /** Its PNG, JPEG, GIF or WebP form. SVG can hold scripts, so it is only under {@link #data}. */
  public Optional<OutputImage> image() {
    for (String type : IMAGE_TYPES) {
      byte[] bytes = parts.get(type);
      if (bytes != null) {
        return Optional.of(new OutputImage(type, bytes, text));
      }
    }
    return Optional.empty();
  }

  /** Its columns and first rows, if it is a dataframe. */
  public Optional<OutputTable> table() {
    return Optional.ofNullable(parts.get(OutputTable.MIME_TYPE)).flatMap(OutputTable::parse);
  }

  /** About how many bytes it holds. */
  public long size() {
    return text.length() + parts.bytes();
  }

  @Override
  public String toString() {
    return "Output[" + kind + ", " + size() + " bytes]";
  }
}
