package dev.langchain4j.sandbox.internal.text;

import dev.langchain4j.sandbox.internal.Json;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/** Words the announcement of uploads and attachments. */
public final class UploadText {
  /** How many files of one announcement are described, and not only named. */
  public static final int MAX_SUMMARIES = 5;

  private static final int MAX_NAMED = 20;

  /** As much as the guest reads for its summary. */
  private static final int HEAD_BYTES = 64 << 10;

  private UploadText() {}

  /** The note on one file, with its summary if there is one. */
  public static Note of(String path, long size, Optional<String> summary) {
    return summary
        .map(text -> NoteKind.UPLOADED_WITH_SUMMARY.with(path, size, new Note.Worded(text)))
        .orElse(NoteKind.UPLOADED.with(path, size));
  }

  /** For a file that is in no sandbox yet. Only text is described: the JVM parses no document. */
  public static Note ofWaiting(String path, byte[] content) {
    byte[] head = Arrays.copyOf(content, Math.min(content.length, HEAD_BYTES));
    boolean text =
        FileFormat.promisedBy(path).orElse(FileFormat.TEXT) == FileFormat.TEXT
            && TextPreview.of(head).isPresent();
    String base64 = Base64.getEncoder().encodeToString(head);
    return of(
        path,
        content.length,
        text ? FileSummary.of(path, Json.object().put("head", base64)) : Optional.empty());
  }

  /** The same note, with nothing quoted from its file. */
  public static Note withoutPreview(Note note) {
    return note.kind() == NoteKind.UPLOADED_WITH_SUMMARY
            && note.fields().get(2) instanceof Note.Worded summary
        ? note.kind()
            .with(
                note.fields().get(0),
                note.fields().get(1),
                new Note.Worded(FileSummary.withoutQuotes(summary.text())))
        : note;
  }

  /** The notes on many attachments, within the limits that hold for uploads. */
  public static List<Note> bounded(List<Note> notes, boolean previews) {
    List<Note> distinct = notes.stream().distinct().toList();
    List<Note> kept = new ArrayList<>();
    for (Note note : distinct.subList(0, Math.min(MAX_NAMED, distinct.size()))) {
      kept.add(previews && kept.size() < MAX_SUMMARIES ? note : withoutPreview(note));
    }
    if (distinct.size() > MAX_NAMED) {
      kept.add(NoteKind.UPLOADS_UNLISTED.with(distinct.size() - MAX_NAMED));
    }
    return kept;
  }
}
