package dev.langchain4j.sandbox.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.FileChange;
import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxFiles;
import dev.langchain4j.sandbox.SandboxFiles.ContentWriter;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.OutputPipe;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.internal.files.WorkspaceAccess.Purpose;
import dev.langchain4j.sandbox.internal.files.WorkspaceAccess.Transfer;
import dev.langchain4j.sandbox.internal.journal.JournalWriter;
import dev.langchain4j.sandbox.internal.kernel.ByteLimit;
import dev.langchain4j.sandbox.internal.kernel.ChangedFile;
import dev.langchain4j.sandbox.internal.slot.PendingNotes;
import dev.langchain4j.sandbox.internal.tables.ParquetTable;
import dev.langchain4j.sandbox.internal.text.ModelText;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.internal.text.UploadText;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A sandbox's {@link SandboxFiles}: it checks paths, bounds transfers, and records changes.
 *
 * @param journals gives a writer for one call, which writes nothing after a deletion
 * @param onWritten is given the path of each file that the application has written
 */
public record WorkspaceFiles(
    WorkspaceAccess access,
    Supplier<SandboxSpec> spec,
    Supplier<Optional<JournalWriter>> journals,
    Consumer<String> onWritten)
    implements SandboxFiles {
  public static final long MAX_READ_BYTES =
      Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 4);
  private static final int KEPT_OUTPUTS = 3;

  private <T> T use(Purpose purpose, String action, String path, Transfer<T> transfer) {
    return Failures.io(action, () -> access.use(purpose, transfer))
        .orElseThrow(() -> Failures.noSuchFile(Text.quote(path)));
  }

  /** For what only adds to a result: its failure is no error. */
  private <T> Optional<T> peek(Transfer<Optional<T>> transfer) {
    try {
      return access.use(Purpose.PEEK, transfer).orElse(Optional.empty());
    } catch (IOException | SandboxException e) {
      return Optional.empty();
    }
  }

  @Override
  public String upload(Path source) {
    Path name = Checks.notNull(source, "source").toAbsolutePath().normalize().getFileName();
    String path = Checks.notNull(name, "The name of source").toString();
    upload(source, path);
    return path;
  }

  @Override
  public void upload(Path source, String path) {
    String target =
        Files.isDirectory(Checks.notNull(source, "source"))
            ? WorkspacePaths.normalize(path)
            : WorkspacePaths.normalizeEntry(path);
    String action = "upload " + source;
    Map<String, Path> entries = Failures.io(action, () -> LocalFiles.toUpload(source, target));
    Optional<JournalWriter> journal = journals.get();
    use(
        Purpose.WRITE,
        action,
        path,
        (workspace, notes) -> {
          for (Map.Entry<String, Path> entry : entries.entrySet()) {
            if (Files.isDirectory(entry.getValue())) {
              workspace.createFolder(entry.getKey());
            } else {
              try (InputStream content = Files.newInputStream(entry.getValue())) {
                notes.uploaded(entry.getKey(), store(journal, workspace, entry.getKey(), content));
              }
            }
          }
          return entries.size();
        });
  }

  @Override
  public void write(String path, InputStream content) {
    write(path, content, true);
  }

  /** Without {@code announce}, it is for the caller to tell the model of the file. */
  public void write(String path, InputStream content, boolean announce) {
    String target = WorkspacePaths.normalizeEntry(path);
    Checks.notNull(content, "content");
    Optional<JournalWriter> journal = journals.get();
    use(
        Purpose.WRITE,
        "read the content for " + Text.quote(path),
        path,
        (workspace, notes) -> {
          long size = store(journal, workspace, target, content);
          if (announce) {
            notes.uploaded(target, size);
          }
          return size;
        });
  }

  /** The sandbox starts on this thread, as for any other write, and not on the pipe's. */
  @Override
  public void write(String path, ContentWriter writer) {
    String target = WorkspacePaths.normalizeEntry(path);
    Checks.notNull(writer, "writer");
    Optional<JournalWriter> journal = journals.get();
    use(
        Purpose.WRITE,
        "write the content for " + Text.quote(path),
        path,
        (workspace, notes) -> {
          OutputPipe.connect(
              writer,
              content -> notes.uploaded(target, store(journal, workspace, target, content)));
          return target;
        });
  }

  @Override
  public long writeTable(String path, ResultSet rows) {
    String target = WorkspacePaths.normalizeEntry(path);
    ParquetTable table = new ParquetTable(rows);
    Optional<JournalWriter> journal = journals.get();
    return use(
        Purpose.WRITE,
        "write the table " + Text.quote(path),
        path,
        (workspace, notes) -> {
          long size = store(journal, workspace, target, table.content());
          notes.uploaded(target, size, Optional.of(table.summary()));
          return table.rows();
        });
  }

  long store(Optional<JournalWriter> journal, Workspace workspace, String path, InputStream content)
      throws IOException {
    byte[] start = content.readNBytes(JournalWriter.MAX_CONTENT_BYTES + 1);
    boolean whole = start.length <= JournalWriter.MAX_CONTENT_BYTES;
    InputStream unclosed =
        new FilterInputStream(content) {
          @Override
          public void close() {}
        };
    InputStream first = new ByteArrayInputStream(start);
    long size = workspace.write(path, whole ? first : new SequenceInputStream(first, unclosed));
    journal.ifPresent(writer -> writer.recordInput(JournalEntry.Kind.UPLOAD, path, size, start));
    onWritten.accept(path);
    return size;
  }

  @Override
  public byte[] read(String path) {
    String source = WorkspacePaths.normalizeEntry(path);
    return use(
        Purpose.READ,
        "read " + Text.quote(path),
        source,
        (workspace, notes) -> ByteLimit.readAll(workspace, source, MAX_READ_BYTES));
  }

  @Override
  public void read(String path, OutputStream target) {
    String source = WorkspacePaths.normalizeEntry(path);
    Checks.notNull(target, "target");
    use(
        Purpose.READ,
        "write the content of " + Text.quote(path),
        source,
        (workspace, notes) -> {
          downloadLimit().copy(workspace, source, target::write);
          return source;
        });
  }

  private ByteLimit downloadLimit() {
    long most = spec.get().downloadBytes();
    return new ByteLimit(
        most, "takes this download over the spec's downloadBytes of " + Text.size(most));
  }

  @Override
  public Path download(String path, Path folder) {
    String source = WorkspacePaths.normalize(path);
    Checks.notNull(folder, "folder");
    return use(
        Purpose.READ,
        "download to " + folder,
        source,
        (workspace, notes) -> LocalFiles.download(workspace, source, folder, downloadLimit()));
  }

  @Override
  public List<FileInfo> list(String path) {
    String folder = WorkspacePaths.normalize(path);
    Optional<List<FileInfo>> entries =
        Failures.io(
            "list " + Text.quote(path),
            () -> access.use(Purpose.READ, (workspace, notes) -> workspace.list(folder)));
    if (entries.isEmpty() && !folder.equals(WorkspacePaths.ROOT)) {
      throw Failures.noSuchFile(Text.quote(folder));
    }
    return entries.orElse(List.of()).stream().sorted(Comparator.comparing(FileInfo::path)).toList();
  }

  @Override
  public void delete(String path) {
    String target = WorkspacePaths.normalizeEntry(path);
    Optional<JournalWriter> journal = journals.get();
    use(
        Purpose.DELETE,
        "delete " + Text.quote(path),
        path,
        (workspace, notes) -> {
          workspace.delete(target);
          notes.deleted(target);
          journal.ifPresent(writer -> writer.record(JournalEntry.Kind.DELETION, target, ""));
          return target;
        });
  }

  @Override
  public String announceUploads() {
    return ModelText.notes(takeAnnouncements(true));
  }

  /** A note on each upload that nobody has announced. {@code previews} quote from the files. */
  public List<Note> takeAnnouncements(boolean previews) {
    PendingNotes.Uploads uploads =
        peek((workspace, notes) -> Optional.of(notes.takeUploads()))
            .orElse(new PendingNotes.Uploads(Map.of(), Map.of(), 0));
    List<Note> announced = new ArrayList<>();
    uploads
        .sizes()
        .forEach(
            (path, size) -> {
              Optional<String> summary = Optional.ofNullable(uploads.summaries().get(path));
              if (summary.isEmpty() && announced.size() < UploadText.MAX_SUMMARIES) {
                summary = peek((workspace, notes) -> workspace.summarize(path));
              }
              Note note = UploadText.of(path, size, summary);
              announced.add(previews ? note : UploadText.withoutPreview(note));
            });
    if (uploads.unlisted() > 0) {
      announced.add(NoteKind.UPLOADS_UNLISTED.with(uploads.unlisted()));
    }
    return announced;
  }

  /**
   * Saves a cell's whole text where the code can read it, and drops older ones. Returns the path.
   */
  public Optional<String> saveOutput(String text) {
    return peek(
        (workspace, notes) -> {
          int number = notes.nextOutputNumber();
          try {
            if (number > KEPT_OUTPUTS) {
              workspace.delete(outputPath(number - KEPT_OUTPUTS));
            }
          } catch (SandboxException ignored) {
            // The code may have deleted it.
          }
          workspace.write(outputPath(number), new ByteArrayInputStream(text.getBytes(UTF_8)));
          return Optional.of(outputPath(number));
        });
  }

  private static String outputPath(int number) {
    return WorkspacePaths.PRIVATE_FOLDER + "/output-" + number + ".txt";
  }

  /** A cell's changes, each of which reads its file as it is when asked. */
  public List<FileChange> changesOf(Outcome outcome) {
    return outcome.changes().stream()
        .map(change -> changed(change, () -> read(change.path())))
        .toList();
  }

  /**
   * A cell's changes with their bytes, up to so many in all, for a sandbox that is about to end.
   */
  public static List<FileChange> copiesOf(Outcome outcome, Workspace workspace, long most) {
    List<FileChange> files = new ArrayList<>();
    long room = most;
    for (Outcome.Change change : outcome.changes()) {
      try {
        byte[] bytes =
            change.kind() == FileChange.Kind.DELETED ? new byte[0] : copy(change, workspace, room);
        room -= bytes.length;
        files.add(changed(change, bytes::clone));
      } catch (SandboxException e) {
        files.add(
            changed(
                change,
                () -> {
                  throw e;
                }));
      }
    }
    return List.copyOf(files);
  }

  private static byte[] copy(Outcome.Change change, Workspace workspace, long room) {
    String name = Text.quote(change.path());
    if (change.size() > room) {
      throw new SandboxException(
          Reason.TOO_LARGE, name + " did not fit in the outputBytes that a run's files may take");
    }
    return Failures.io("read " + name, () -> ByteLimit.readAll(workspace, change.path(), room));
  }

  private static FileChange changed(Outcome.Change change, Supplier<byte[]> content) {
    return new ChangedFile(change.kind(), change.path(), change.size(), content);
  }
}
