package dev.langchain4j.sandbox.internal.checkpoint;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.lifecycle.TaskRun;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One attempt to take a checkpoint. Another thread may abort it. */
final class Saving {
  private static final int MAX_INDEX_CHARACTERS = 1 << 20;
  private static final long SPARE_BYTES = 16 << 20;

  /** Completes when the attempt is over, in whatever way. */
  final CompletableFuture<Boolean> over = new CompletableFuture<>();

  private final Subject subject;
  private final boolean background;
  private final long deadline;
  private volatile boolean aborted;
  private @Nullable TaskRun task;
  private long variablesStart;

  /** Thrown where the attempt notices that it was aborted. */
  static final class Aborted extends IOException {
    private static final long serialVersionUID = 1;
  }

  /** What to make of the variables' step. {@code failure} is empty if they were saved. */
  record Variables(String index, long start, long end, String failure) {}

  /** One in the {@code background} also gives way to another instance's cell. */
  Saving(Subject subject, boolean background) {
    this.background = background;
    this.subject = subject;
    deadline = System.nanoTime() + subject.timeout().toNanos();
  }

  /** Returns the kernel's outcome once it is free. The store may still be busy with a chunk. */
  Optional<Outcome> abort() {
    TaskRun running;
    synchronized (this) {
      aborted = true;
      running = task;
    }
    return running == null ? Optional.empty() : running.stopAndSettle(Task.GRACE);
  }

  synchronized void abandon(String cause) {
    aborted = true;
    if (task != null) {
      task.abandon(cause);
    }
  }

  private void check(ChunkWriter writer) throws IOException {
    if (aborted) {
      throw new Aborted();
    }
    if (deadline - System.nanoTime() < 0) {
      throw new IOException(
          "It took longer than the checkpointTimeout of " + Text.duration(subject.timeout()));
    }
    long most = subject.spec().downloadBytes() + 2 * subject.spec().memoryBytes();
    if (writer.position() > most) {
      throw new IOException("It is larger than " + Text.size(most));
    }
  }

  Variables variables(ChunkWriter writer, Consumer<Outcome> onOutcome) throws IOException {
    TaskRun run = subject.task(Task.Kind.SAVE_VARIABLES, background ? "background" : "", "");
    synchronized (this) {
      check(writer);
      task = run;
    }
    Outcome outcome =
        subject.run(
            run,
            (restart, bytes) -> {
              check(writer);
              variablesStart = restart ? writer.position() : variablesStart;
              writer.write(bytes, 0, bytes.length);
              return new byte[0];
            });
    onOutcome.accept(outcome);
    if (aborted || (background && outcome.status() == Execution.Status.INTERRUPTED)) {
      throw new Aborted();
    }
    String index = outcome.json().orElse("");
    // A process that died while idle is replaced by an empty one, which saves without a fault.
    boolean saved =
        outcome.status() == Execution.Status.OK
            && !outcome.lostKernels().containsKey(Language.PYTHON)
            && index.length() <= MAX_INDEX_CHARACTERS;
    return new Variables(
        index, variablesStart, writer.position(), saved ? "" : Subject.whyNot(outcome));
  }

  /** Writes the files that {@code last} lacks. The result is valid once the writer has finished. */
  List<Supplier<Manifest.Entry>> files(ChunkWriter writer, Manifest last) throws IOException {
    Map<String, Manifest.Entry> known =
        isWasteful(last)
            ? Map.of()
            : last.files().stream().collect(Collectors.toMap(Manifest.Entry::path, entry -> entry));
    Workspace workspace = subject.environment().workspace();
    List<Supplier<Manifest.Entry>> entries = new ArrayList<>();
    for (Map.Entry<String, String> file : new TreeMap<>(workspace.versions()).entrySet()) {
      String path = file.getKey();
      String version = file.getValue();
      Manifest.Entry before = known.get(path);
      if (version.equals(Workspace.FOLDER)) {
        entries.add(() -> new Manifest.Entry(path, true, version, List.of()));
      } else if (before != null && !version.isEmpty() && before.version().equals(version)) {
        entries.add(() -> before);
      } else {
        long start = writer.position();
        if (copy(workspace, path, writer)) {
          long end = writer.position();
          entries.add(() -> new Manifest.Entry(path, false, version, writer.segments(start, end)));
        }
      }
    }
    check(writer);
    return entries;
  }

  /** Small unchanged files can keep large chunks alive. Past a point, all are written afresh. */
  private static boolean isWasteful(Manifest last) {
    long stored = last.chunks().stream().mapToLong(Shelf::sizeOf).sum();
    long used =
        last.files().stream().mapToLong(Manifest.Entry::size).sum()
            + last.variables().stream().mapToLong(Manifest.Segment::length).sum();
    return stored > 2 * used + SPARE_BYTES;
  }

  /** Returns false for a file that has just gone, or that the code made unreadable. */
  private boolean copy(Workspace workspace, String path, ChunkWriter writer) throws IOException {
    check(writer);
    try {
      workspace.read(
          path,
          new OutputStream() {
            @Override
            public void write(int one) throws IOException {
              write(new byte[] {(byte) one}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
              check(writer);
              writer.write(bytes, offset, length);
            }
          });
      return true;
    } catch (SandboxException e) {
      if (e.reason() == Reason.NOT_FOUND
          || e.reason() == Reason.INVALID_PATH
          || (e.reason() == Reason.IO
              && String.valueOf(e.getMessage()).endsWith("Permission denied"))) {
        return false;
      }
      throw e;
    }
  }
}
