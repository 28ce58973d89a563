package dev.langchain4j.sandbox.internal.text;

import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.internal.Text;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Something to tell the model, as a value. Code decides by its kind, and never by its text.
 *
 * @param fields fill the kind's blanks. A string is untrusted and becomes one bounded line, a
 *     {@code Long} is a size in bytes, a list names its first items, and a note stands as it is
 */
public record Note(NoteKind kind, List<Object> fields) {
  /** For a blank that has nothing to say. */
  public static final Note NONE = NoteKind.NOTHING.with();

  private static final int MAX_ITEMS = 20;

  /** Text that this package, or the runtime, has already worded and bounded. */
  public record Worded(String text) {}

  public String text() {
    return kind.template().formatted(fields.stream().map(Note::word).toArray());
  }

  public static List<String> texts(List<Note> notes) {
    return notes.isEmpty() ? List.of() : notes.stream().map(Note::text).toList();
  }

  private static String word(Object field) {
    if (field instanceof Note note) {
      return note.text();
    } else if (field instanceof Worded worded) {
      return worded.text();
    } else if (field instanceof Duration duration) {
      return Text.duration(duration);
    } else if (field instanceof Long bytes) {
      return Text.size(bytes);
    } else if (field instanceof Language language) {
      return switch (language) {
        case PYTHON -> "Python";
        case SHELL -> "shell";
        case JAVASCRIPT, TYPESCRIPT -> "JavaScript";
      };
    } else if (field instanceof List<?> items) {
      return items.isEmpty() ? "none" : list(items);
    }
    return Text.line(field.toString(), 500);
  }

  private static String list(List<?> items) {
    return items.stream()
            .limit(MAX_ITEMS)
            .map(item -> Text.line(word(item), 120))
            .collect(Collectors.joining(", "))
        + (items.size() > MAX_ITEMS ? " and " + (items.size() - MAX_ITEMS) + " more" : "");
  }
}
