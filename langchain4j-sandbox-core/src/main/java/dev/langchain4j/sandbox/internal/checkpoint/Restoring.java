package dev.langchain4j.sandbox.internal.checkpoint;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.internal.lifecycle.TaskRun;
import dev.langchain4j.sandbox.journal.Journal;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.Task;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Puts a checkpoint into a sandbox, and words what came back. */
final class Restoring {
  private static final int MAX_NAMED = 15;
  private static final int MAX_CELLS = 5;

  private final Subject subject;
  private final ChunkReader reader;
  private final List<String> written = new ArrayList<>();
  private InputStream pickles = InputStream.nullInputStream();

  /** The running task, for an end of the sandbox to reach. */
  volatile @Nullable TaskRun task;

  /** A slow store can cause this, so the variables may be sound and must not be replaced. */
  boolean ranOutOfTime;

  Restoring(Subject subject) {
    this.subject = subject;
    this.reader = new ChunkReader(subject.shelf());
  }

  /**
   * Returns the manifest with the versions that its files have here, so that none is sent again.
   */
  Manifest files(Manifest manifest) throws IOException {
    Workspace workspace = subject.environment().workspace();
    for (Manifest.Entry entry : manifest.files()) {
      if (entry.folder()) {
        workspace.createFolder(entry.path());
      } else {
        workspace.write(entry.path(), reader.open(entry.segments()));
        written.add(entry.path());
      }
    }
    Map<String, String> versions = workspace.versions();
    return manifest.withFiles(
        manifest.files().stream()
            .map(
                entry ->
                    new Manifest.Entry(
                        entry.path(),
                        entry.folder(),
                        versions.getOrDefault(entry.path(), ""),
                        entry.segments()))
            .toList());
  }

  /** Removes the files of a checkpoint that turned out to be damaged. */
  void undo() {
    written.forEach(subject.environment().workspace()::delete);
    written.clear();
  }

  /** Returns a sentence on the variables. One that cannot be loaded is no failure. */
  String variables(Manifest manifest) throws IOException {
    if (manifest.index().isEmpty()) {
      return "No Python variables were saved.";
    }
    TaskRun run = subject.task(Task.Kind.RESTORE_VARIABLES, "", manifest.index());
    task = run;
    Outcome outcome =
        subject.run(
            run,
            (restart, bytes) -> {
              pickles = restart ? reader.open(manifest.variables()) : pickles;
              byte[] chunk = new byte[1 << 20];
              int count = pickles.readNBytes(chunk, 0, chunk.length);
              return count == chunk.length ? chunk : Arrays.copyOf(chunk, count);
            });
    if (outcome.status() == Execution.Status.INTERRUPTED) {
      throw new SandboxException(Reason.CANCELLED, "Restoring the variables was interrupted");
    }
    ranOutOfTime = outcome.status() == Execution.Status.TIMED_OUT;
    if (outcome.status() != Execution.Status.OK) {
      return "The Python variables could not be restored: "
          + Subject.whyNot(outcome)
          + (ranOutOfTime ? ". They stay saved, so what you do now will not be saved." : ".");
    }
    try {
      JsonNode report = Json.MAPPER.readTree(Text.head(outcome.json().orElse("{}"), 1 << 20));
      List<String> skipped =
          Json.stringMap(report.path("skipped")).entrySet().stream()
              .map(entry -> entry.getKey() + " (" + entry.getValue() + ")")
              .toList();
      return "Python variables restored: "
          + listed(Json.strings(report.path("names"), 10_000))
          + "."
          + (skipped.isEmpty()
              ? ""
              : " Not restored, so define them again: " + listed(skipped) + ".");
    } catch (JsonProcessingException e) {
      return "The Python variables could not be restored: the kernel's report is not JSON.";
    }
  }

  static String filesOf(Manifest manifest) {
    return "Files restored: "
        + listed(
            manifest.files().stream()
                .filter(
                    file ->
                        !file.folder() && !file.path().startsWith(WorkspacePaths.PRIVATE_FOLDER))
                .map(Manifest.Entry::path)
                .toList())
        + ".";
  }

  private static String listed(List<String> items) {
    if (items.isEmpty()) {
      return "none";
    }
    return items.stream()
            .limit(MAX_NAMED)
            .map(item -> Text.line(item, 120))
            .collect(Collectors.joining(", "))
        + (items.size() > MAX_NAMED ? " and " + (items.size() - MAX_NAMED) + " more" : "");
  }

  /** A sentence on the cells whose effects the checkpoint lacks. Empty if there are none. */
  static String cellsAfter(Manifest manifest, Journal journal) {
    List<Execution> all;
    try {
      all = journal.executions();
    } catch (SandboxException e) {
      return " Cells that ran after it, if any, are not included.";
    }
    int last = all.stream().map(Execution::id).toList().indexOf(manifest.lastCell());
    List<Execution> after =
        last >= 0
            ? all.subList(last + 1, all.size())
            : all.stream()
                .filter(execution -> execution.startedAt().isAfter(manifest.at()))
                .toList();
    if (after.isEmpty()) {
      return "";
    }
    return after.stream()
        .skip(Math.max(0, after.size() - MAX_CELLS))
        .map(execution -> '"' + Text.line(execution.code(), 80) + '"')
        .collect(
            Collectors.joining(
                ", ",
                " "
                    + after.size()
                    + (after.size() == 1 ? " cell" : " cells")
                    + " ran after the checkpoint, and what they did is not in it: ",
                "."));
  }
}
