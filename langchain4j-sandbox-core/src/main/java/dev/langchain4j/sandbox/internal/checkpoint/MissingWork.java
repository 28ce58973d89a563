package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.journal.JournalOutline;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.journal.JournalEntry;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Names, from the journal, the work that a conversation's newest checkpoint lacks. */
record MissingWork(CheckpointRepository repository, JournalOutline journal) {
  private static final int MAX_NAMED = 5;
  private static final int MAX_NOTICES = 3;

  /** How many entries there were, and the words for the last few. */
  private static final class Tail {
    final Deque<Object> last = new ArrayDeque<>();
    int count;

    void add(Object item) {
      count++;
      last.add(item);
      if (last.size() > MAX_NAMED) {
        last.removeFirst();
      }
    }

    void clear() {
      count = 0;
      last.clear();
    }
  }

  /**
   * The words for what is missing, if anything is.
   *
   * @param lost whether unsaved work is known to be lost, even if the journal cannot name it
   */
  Optional<String> describe(boolean lost) {
    Note named = Note.NONE;
    try {
      Optional<Manifest> newest = repository.newestManifest();
      if (lost || newest.filter(manifest -> !manifest.isErased()).isPresent()) {
        named = after(newest.orElse(Manifest.erased(Instant.EPOCH)), true);
      }
    } catch (IOException ignored) {
      // The restore that follows reports it.
    }
    return Optional.of(named.text().strip())
        .filter(text -> !text.isEmpty())
        .or(
            () ->
                lost ? Optional.of(NoteKind.WORK_MAY_BE_MISSING.with().text()) : Optional.empty());
  }

  /** For a Python process that is given the checkpoint, in a sandbox that still has its files. */
  Note cellsAfter(Manifest manifest) {
    return after(manifest, false);
  }

  /** As {@link #cellsAfter}, for a notice, which must say something. */
  String describeCellsAfter(Manifest manifest) {
    String named = cellsAfter(manifest).text().strip();
    return named.isEmpty() ? NoteKind.WORK_MAY_BE_MISSING.with().text() : named;
  }

  /** Says nothing if the journal is off, or cannot be read. */
  private Note after(Manifest manifest, boolean filesToo) {
    Tail overlapping = new Tail();
    Tail cells = new Tail();
    Tail inputs = new Tail();
    boolean[] pastLastCell = {false};
    try {
      journal.forEach(
          item -> {
            boolean later = !item.at().isBefore(manifest.at());
            if (!item.cellId().isEmpty() && item.cellId().equals(manifest.lastCell())) {
              pastLastCell[0] = true;
              List.of(overlapping, cells, inputs).forEach(Tail::clear);
            } else if (!item.cellId().isEmpty() && (later || pastLastCell[0])) {
              (later ? cells : overlapping).add(quote(item.code()));
            } else if (later && (filesToo || item.kind() == JournalEntry.Kind.VARIABLE)) {
              inputOf(item).ifPresent(inputs::add);
            }
          });
    } catch (SandboxException e) {
      return Note.NONE;
    }
    return NoteKind.MISSING_WORK.with(
        say(overlapping, NoteKind.CELLS_IN_PART),
        cells.count == 1
            ? NoteKind.ONE_CELL_AFTER.with(List.copyOf(cells.last))
            : say(cells, NoteKind.CELLS_AFTER),
        say(inputs, NoteKind.INPUTS_AFTER));
  }

  private static Optional<Note> inputOf(JournalOutline.Item item) {
    return switch (item.kind()) {
      case UPLOAD -> Optional.of(NoteKind.UPLOAD_OF.with(item.subject()));
      case DELETION -> Optional.of(NoteKind.DELETION_OF.with(item.subject()));
      case VARIABLE -> Optional.of(NoteKind.SETTING_OF.with(item.subject()));
      default -> Optional.empty();
    };
  }

  private static Note say(Tail tail, NoteKind kind) {
    return tail.count == 0 ? Note.NONE : kind.with(tail.count, List.copyOf(tail.last));
  }

  private static String quote(String code) {
    return '"' + Text.line(code, 80) + '"';
  }

  static String cutOff(String code) {
    return NoteKind.CELL_CUT_OFF.with(quote(code)).text();
  }

  /** One note for the notices that earlier sandboxes left. */
  static Note join(List<String> notices) {
    String first =
        notices.stream()
            .limit(MAX_NOTICES)
            .map(text -> Text.line(text, 2000))
            .collect(Collectors.joining(" "));
    return NoteKind.LOSS_NOTICES.with(
        new Note.Worded(first),
        notices.size() > MAX_NOTICES ? NoteKind.MORE_LOST.with() : Note.NONE);
  }
}
