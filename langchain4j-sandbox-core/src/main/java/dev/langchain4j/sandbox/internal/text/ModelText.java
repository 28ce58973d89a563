package dev.langchain4j.sandbox.internal.text;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.FileChange;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.internal.Text;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Words an execution as the one plain text that a model reads. */
public final class ModelText {
  public static final int DEFAULT_LIMIT = 10_000;
  public static final int LEAST_LIMIT = 1000;
  private static final int MAX_FILES = 10;
  private static final int CUT_NOTE_ROOM = 200;

  private ModelText() {}

  /**
   * Output, then the error, then notes, in at most {@code limit} characters.
   *
   * @param news notes that are not the execution's own
   * @param saver keeps the whole text if it must be cut, and says where
   */
  public static String of(
      Execution execution, List<Note> news, int limit, Function<String, Optional<String>> saver) {
    String body = body(execution.outputs());
    String error = execution.error().map(e -> Text.clean(e.traceback()).stripTrailing()).orElse("");
    List<String> notes = new ArrayList<>();
    if (body.isBlank() && execution.succeeded()) {
      notes.add("The code ran and printed nothing. Print what you want to see");
    }
    int exitCode = execution.exitCode().orElse(0);
    if (exitCode != 0) {
      notes.add("exit status " + exitCode);
    }
    notes.addAll(execution.notes());
    if (!execution.succeeded() && error.isEmpty() && notes.isEmpty()) {
      notes.add("The cell failed");
    }
    notes.addAll(Note.texts(news));
    notes.addAll(files(execution));
    notes.replaceAll(ModelText::note);
    return fit(body, error, String.join("\n", notes), limit, saver);
  }

  /** A note in brackets. Any further lines of it follow as they are. */
  public static String note(String note) {
    int end = note.indexOf('\n');
    return end < 0 ? "[" + note + "]" : "[" + note.substring(0, end) + "]" + note.substring(end);
  }

  /** Notes in brackets, one after another. */
  public static String notes(List<Note> notes) {
    return notes.stream().map(note -> note(note.text())).collect(Collectors.joining("\n"));
  }

  /** Joins the three parts. If they are too long, the body gives way first. */
  public static String fit(
      String body,
      String error,
      String notes,
      int limit,
      Function<String, Optional<String>> saver) {
    if (body.length() + error.length() + notes.length() + 2 <= limit) {
      return lines(body.isBlank() ? "" : body, error, notes);
    }
    String where =
        saver
            .apply(lines(body, error, notes))
            .map(path -> "; the whole output is in " + path)
            .orElse("");
    int room = limit - CUT_NOTE_ROOM;
    int fair = room / 3;
    String keptNotes =
        Text.shorten(
            notes,
            Math.max(fair, room - Math.min(error.length(), fair) - Math.min(body.length(), fair)));
    room -= keptNotes.length();
    String keptError = Text.shorten(error, room - Math.min(body.length(), fair));
    room -= keptError.length();
    if (body.length() <= room) {
      return lines(body, keptError, keptNotes, note("This text was cut" + where));
    }
    String head = Text.head(body, room / 2);
    String tail = Text.tail(body, room / 2);
    // Whole lines, where that costs little: half a number would read as another number.
    int headEnd = head.lastIndexOf('\n');
    int tailStart = tail.indexOf('\n');
    head = headEnd > head.length() / 2 ? head.substring(0, headEnd) : head;
    tail = tailStart >= 0 && tailStart < tail.length() / 2 ? tail.substring(tailStart + 1) : tail;
    int omitted = body.length() - head.length() - tail.length();
    return lines(head, note(omitted + " characters cut here" + where), tail, keptError, keptNotes);
  }

  private static String lines(String... parts) {
    return Arrays.stream(parts).filter(part -> !part.isEmpty()).collect(Collectors.joining("\n"));
  }

  private static String body(List<Output> outputs) {
    List<String> parts = new ArrayList<>();
    Map<String, Integer> numbers = new HashMap<>();
    for (int i = 0; i < outputs.size(); i++) {
      Output output = outputs.get(i);
      String text;
      if (output.label().isPresent()) {
        String label = output.label().get();
        text =
            note(
                    label
                        + " "
                        + numbers.merge(label, 1, Integer::sum)
                        + (output.text().isEmpty() ? "" : ": " + Text.line(output.text(), 300)))
                + Chart.of(output).map(chart -> "\n" + note(chart.note())).orElse("");
      } else if (output.kind() == Output.Kind.CUT) {
        text = note(output.text());
      } else {
        text = output.kind() == Output.Kind.ERROR ? "" : Text.clean(withoutRedrawnLine(outputs, i));
      }
      if (!text.isEmpty()) {
        parts.add(text.endsWith("\n") ? text.substring(0, text.length() - 1) : text);
      }
    }
    return String.join("\n", parts).stripTrailing();
  }

  /** A progress line that its stream redraws after the other stream has written is dropped. */
  private static String withoutRedrawnLine(List<Output> outputs, int index) {
    Output output = outputs.get(index);
    String text = output.text();
    boolean redrawn =
        index + 2 < outputs.size()
            && outputs.get(index + 2).kind() == output.kind()
            && (text.endsWith("\r") || outputs.get(index + 2).text().startsWith("\r"));
    return redrawn ? text.substring(0, text.lastIndexOf('\n') + 1) : text;
  }

  private static List<String> files(Execution execution) {
    List<FileChange> changes = execution.changedFiles();
    String doubt =
        switch (execution.status()) {
          case TIMED_OUT, INTERRUPTED, OUT_OF_MEMORY, LOST ->
              "; it may be incomplete, because the cell did not finish";
          default -> "";
        };
    List<String> notes = new ArrayList<>();
    for (FileChange change : changes.subList(0, Math.min(MAX_FILES, changes.size()))) {
      String path = Text.line(change.path(), 200);
      notes.add(
          switch (change.kind()) {
            case CREATED -> "new file: " + path + ", " + Text.size(change.size()) + doubt;
            case CHANGED -> "changed file: " + path + ", " + Text.size(change.size()) + doubt;
            case DELETED -> "deleted file: " + path;
          });
    }
    if (changes.size() > MAX_FILES) {
      notes.add("and " + (changes.size() - MAX_FILES) + " more files");
    }
    return notes;
  }
}
