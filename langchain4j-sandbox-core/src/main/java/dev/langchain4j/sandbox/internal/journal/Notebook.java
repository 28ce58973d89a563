package dev.langchain4j.sandbox.internal.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.text.ModelText;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.sandbox.journal.MarkdownCell;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Writes journal entries in Jupyter's notebook format 4.5. */
final class Notebook {
  private static final Pattern JSON_TYPE = Pattern.compile("application/(.*\\+)?json");

  private final ArrayNode cells = Json.MAPPER.createArrayNode();
  private final Set<String> plotlyVersions = new HashSet<>();
  private int count;

  private Notebook() {}

  static String of(List<JournalEntry> entries, List<MarkdownCell> text) {
    Notebook notebook = new Notebook();
    Deque<MarkdownCell> waiting =
        new ArrayDeque<>(text.stream().sorted(Comparator.comparing(MarkdownCell::at)).toList());
    for (JournalEntry entry : entries) {
      while (!waiting.isEmpty() && !waiting.getFirst().at().isAfter(entry.at())) {
        notebook.cell("markdown", waiting.removeFirst().markdown());
      }
      notebook.add(entry);
    }
    waiting.forEach(last -> notebook.cell("markdown", last.markdown()));
    ObjectNode json = Json.object().put("nbformat", 4).put("nbformat_minor", 5);
    ObjectNode metadata = json.putObject("metadata");
    metadata
        .putObject("kernelspec")
        .put("name", "python3")
        .put("display_name", "Python 3")
        .put("language", "python");
    metadata.putObject("language_info").put("name", "python");
    json.set("cells", notebook.cells);
    return json.toPrettyString();
  }

  private void add(JournalEntry entry) {
    // Raw cells, since Markdown would take a file's name or denied code for markup.
    switch (entry.kind()) {
      case EXECUTION -> add(entry.execution().orElseThrow());
      case UPLOAD -> cell("raw", "Uploaded " + entry.subject() + " (" + entry.detail() + ")");
      case DELETION -> cell("raw", "Deleted " + entry.subject());
      case VARIABLE -> cell("raw", "The application set " + entry.subject());
      case APPROVAL -> cell("raw", "Approval " + entry.detail() + "\n" + entry.subject());
      case NETWORK, JAVA_TOOL -> {} // One cell can make thousands, and its code shows them.
      case CUT -> cell("raw", entry.detail());
      case END -> cell("raw", "The sandbox ended: " + entry.detail());
    }
  }

  private ObjectNode cell(String type, String source) {
    ObjectNode cell =
        cells
            .addObject()
            .put("cell_type", type)
            .put("id", "cell-" + cells.size())
            .put("source", source);
    ObjectNode metadata = cell.putObject("metadata");
    if (type.equals("raw")) {
      metadata.put("raw_mimetype", "text/plain"); // Or an export to HTML would copy it in as it is.
    }
    return cell;
  }

  private void add(Execution execution) {
    // Jupyter's %%javascript would run the code in the reader's browser.
    String magic =
        switch (execution.language()) {
          case PYTHON -> "";
          case SHELL -> "%%bash\n";
          case JAVASCRIPT -> "%%script node\n";
          case TYPESCRIPT -> "%%script ts-node\n";
        };
    ArrayNode outputs =
        cell("code", magic + execution.executedCode())
            .put("execution_count", ++count)
            .putArray("outputs");
    for (Output output : execution.outputs()) {
      switch (output.kind()) {
        case STDOUT -> stream(outputs, "stdout", output.text());
        case STDERR -> stream(outputs, "stderr", output.text());
        case CUT -> stream(outputs, "stderr", ModelText.note(output.text()) + "\n");
        case DISPLAY -> bundle(add(outputs, "display_data"), output);
        case VALUE -> bundle(add(outputs, "execute_result").put("execution_count", count), output);
        case ERROR -> execution.error().ifPresent(error -> describe(add(outputs, "error"), error));
      }
    }
    execution.notes().forEach(note -> stream(outputs, "stderr", ModelText.note(note) + "\n"));
  }

  private static ObjectNode add(ArrayNode outputs, String type) {
    return outputs.addObject().put("output_type", type);
  }

  private static void describe(ObjectNode output, ExecutionError error) {
    output.put("ename", error.type()).put("evalue", error.message());
    error.traceback().lines().forEach(output.putArray("traceback")::add);
  }

  private static void stream(ArrayNode outputs, String name, String text) {
    add(outputs, "stream").put("name", name).put("text", Text.clean(text));
  }

  /** A notebook is shown as one page, so its first chart's plotly.js serves the others. */
  private byte[] withoutRepeatedScript(byte[] html) {
    return PlotlyPage.split(html)
        .map(PlotlyPage.Split::page)
        .filter(page -> !plotlyVersions.add(page.version()))
        .map(PlotlyPage::html)
        .orElse(html);
  }

  private void bundle(ObjectNode target, Output output) {
    target.putObject("metadata");
    ObjectNode data = target.putObject("data").put("text/plain", output.text());
    for (String type : output.mimeTypes()) {
      byte[] bytes = output.data(type).orElseThrow();
      if (type.equals(PlotlyPage.MIME_TYPE)) {
        data.put(type, new String(withoutRepeatedScript(bytes), UTF_8));
      } else if (JSON_TYPE.matcher(type).matches()) {
        try {
          data.set(type, Json.MAPPER.readValue(bytes, JsonNode.class));
        } catch (IOException notJson) {
          data.put(type, new String(bytes, UTF_8));
        }
      } else if (type.startsWith("text/") || type.endsWith("+xml") || type.endsWith("javascript")) {
        data.put(type, new String(bytes, UTF_8));
      } else {
        data.put(type, bytes);
      }
    }
  }
}
