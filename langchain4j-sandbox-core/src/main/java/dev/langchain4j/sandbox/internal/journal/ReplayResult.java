package dev.langchain4j.sandbox.internal.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.OutputImage;
import dev.langchain4j.sandbox.OutputTable;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.MimeBundle;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.kernel.ExecutionRecord;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.sandbox.journal.Replay;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Does what a journal says again, and compares. */
record ReplayResult(
    List<Execution> executions,
    List<Replay.Difference> differences,
    List<String> missingInputs,
    boolean partial)
    implements Replay {
  private record Pair(Execution recorded, Execution replayed) implements Replay.Difference {}

  static Replay of(List<JournalEntry> entries, Sandbox sandbox) {
    List<Execution> executions = new ArrayList<>();
    List<Replay.Difference> differences = new ArrayList<>();
    List<String> missing = new ArrayList<>();
    List<byte[]> scripts = new ArrayList<>();
    boolean resetDue = false;
    for (JournalEntry entry : entries) {
      if (entry.kind() == JournalEntry.Kind.END) {
        resetDue = true;
        continue;
      }
      if (resetDue) {
        sandbox.reset();
        resetDue = false;
      }
      Optional<byte[]> content = entry.content();
      switch (entry.kind()) {
        case UPLOAD ->
            content.ifPresentOrElse(
                bytes -> sandbox.files().write(entry.subject(), bytes),
                () -> missing.add(entry.subject()));
        case VARIABLE ->
            content.ifPresentOrElse(
                json -> sandbox.setVariableJson(entry.subject(), new String(json, UTF_8)),
                () -> missing.add(entry.subject()));
        case CUT -> missing.add("[" + entry.detail() + "]");
        case DELETION -> Failures.ignoreNotFound(() -> sandbox.files().delete(entry.subject()));
        default -> {
          Execution recorded = entry.execution().orElse(null);
          if (recorded != null && ranByItself(recorded)) {
            Execution replayed = sharingScripts(run(sandbox, recorded), scripts);
            executions.add(replayed);
            if (!essence(recorded).equals(essence(replayed))) {
              differences.add(new Pair(recorded, replayed));
            }
          }
        }
      }
    }
    return new ReplayResult(
        List.copyOf(executions),
        List.copyOf(differences),
        List.copyOf(missing),
        entries.stream().anyMatch(entry -> entry.kind() == JournalEntry.Kind.CUT));
  }

  /** A cell that was cut off from outside would not be cut off again. */
  private static boolean ranByItself(Execution execution) {
    return execution.status() != Execution.Status.INTERRUPTED
        && execution.status() != Execution.Status.LOST;
  }

  private static Execution run(Sandbox sandbox, Execution recorded) {
    Cell cell = Cell.of(recorded.language(), recorded.code());
    boolean timedOut = recorded.status() == Execution.Status.TIMED_OUT;
    return sandbox.run(timedOut ? cell.withTimeout(recorded.duration().plusMillis(1)) : cell);
  }

  /** A replay holds all its executions, and would otherwise hold plotly.js for every chart. */
  private static Execution sharingScripts(Execution execution, List<byte[]> scripts) {
    return new ExecutionRecord(
        execution.id(),
        execution.language(),
        execution.code(),
        execution.conversation(),
        execution.invocationId(),
        execution.sandboxId(),
        execution.metadata(),
        execution.status(),
        execution.executedCode(),
        execution.outputs().stream().map(output -> sharingScript(output, scripts)).toList(),
        execution.error(),
        execution.exitCode(),
        execution.changedFiles(),
        execution.notes(),
        execution.stateLost(),
        execution.startedAt(),
        execution.duration(),
        execution.usage());
  }

  private static Output sharingScript(Output output, List<byte[]> scripts) {
    PlotlyPage.Split split =
        output.data(PlotlyPage.MIME_TYPE).flatMap(PlotlyPage::split).orElse(null);
    if (split == null) {
      return output;
    }
    Optional<byte[]> known =
        scripts.stream().filter(script -> Arrays.equals(script, split.script())).findFirst();
    if (known.isEmpty()) {
      scripts.add(split.script());
    }
    Map<String, byte[]> parts = new LinkedHashMap<>();
    output.mimeTypes().forEach(type -> parts.put(type, output.data(type).orElseThrow()));
    return Output.of(
        output.kind(),
        output.text(),
        MimeBundle.copyOf(parts)
            .with(PlotlyPage.MIME_TYPE, split.page().with(known.orElse(split.script()))),
        output.label().orElse(null));
  }

  /** Leaves out what differs between any two runs: ids in HTML, and cell numbers in tracebacks. */
  private static List<Object> essence(Execution execution) {
    List<Output> outputs = ExecutionJson.shortened(execution.outputs());
    return List.of(
        execution.status(),
        execution.exitCode(),
        execution.error().map(ExecutionError::toString),
        text(outputs, Output.Kind.STDOUT),
        text(outputs, Output.Kind.STDERR),
        text(outputs, Output.Kind.DISPLAY),
        text(outputs, Output.Kind.VALUE),
        execution.images().stream().map(OutputImage::base64).toList(),
        execution.tables().stream().map(OutputTable::rows).toList(),
        execution.changedFiles().stream().map(file -> file.kind() + " " + file.path()).toList());
  }

  private static String text(List<Output> outputs, Output.Kind kind) {
    return Text.clean(
        outputs.stream()
            .filter(output -> output.kind() == kind)
            .map(Output::text)
            .collect(Collectors.joining()));
  }
}
