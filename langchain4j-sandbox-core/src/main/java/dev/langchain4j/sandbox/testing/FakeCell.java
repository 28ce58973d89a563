package dev.langchain4j.sandbox.testing;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.FileChange;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.spi.Outcome;
import dev.langchain4j.sandbox.spi.TaskSink;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a {@link FakeRuntime.Script} sees of its cell, and how it answers. Use it only on the
 * script's thread, until the script returns.
 */
public final class FakeCell {
  private final Cell cell;
  private final TaskSink sink;
  private final FakeWorkspace workspace;
  private final Map<String, String> variables;
  private final List<Written> changes = new ArrayList<>();
  private Outcome.Builder outcome = Outcome.builder(Execution.Status.OK);

  private record Written(FileChange.Kind kind, String path, long size) {}

  FakeCell(Cell cell, TaskSink sink, FakeWorkspace workspace, Map<String, String> variables) {
    this.cell = cell;
    this.sink = sink;
    this.workspace = workspace;
    this.variables = variables;
    if (cell.language() == Language.SHELL) {
      outcome.exitCode(0);
    }
  }

  public String code() {
    return cell.code();
  }

  public Language language() {
    return cell.language();
  }

  /** Writes a line to stdout. */
  public FakeCell print(String line) {
    return output(Output.of(Output.Kind.STDOUT, line + "\n"));
  }

  /** Shows a chart. */
  public FakeCell chart(String summary, byte[] png) {
    return output(Output.of(Output.Kind.DISPLAY, summary, Map.of("image/png", png), "chart"));
  }

  /** Writes any other output. */
  public FakeCell output(Output output) {
    sink.output(output);
    return this;
  }

  /** Creates or changes a file in this sandbox's workspace. */
  public FakeCell writeFile(String path, byte[] content) {
    String normal = WorkspacePaths.normalizeEntry(path);
    boolean existed = workspace.files.put(normal, content.clone()) != null;
    changes.add(
        new Written(
            existed ? FileChange.Kind.CHANGED : FileChange.Kind.CREATED, normal, content.length));
    return this;
  }

  /** A file of this sandbox's workspace. */
  public Optional<byte[]> file(String path) {
    return Optional.ofNullable(workspace.files.get(WorkspacePaths.normalizeEntry(path)))
        .map(byte[]::clone);
  }

  /** This sandbox's variables as JSON texts, by name. Changes last into later cells. */
  public Map<String, String> variables() {
    return variables;
  }

  /** Makes the cell end with this error. */
  public void fail(String type, String message) {
    outcome = Outcome.builder(Execution.Status.ERROR).error(ExecutionError.of(type, message, ""));
  }

  /** Makes the cell end with this exit status. */
  public void exit(int exitCode) {
    outcome =
        Outcome.builder(exitCode == 0 ? Execution.Status.OK : Execution.Status.ERROR)
            .exitCode(exitCode);
  }

  /** Makes the cell end with this status, such as {@code TIMED_OUT}. */
  public void end(Execution.Status status) {
    outcome = Outcome.builder(status);
  }

  Outcome outcome() {
    changes.forEach(change -> outcome.change(change.kind(), change.path(), change.size()));
    return outcome.build();
  }
}
