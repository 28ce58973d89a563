package dev.langchain4j.sandbox.samples.web;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.samples.page.NotebookPage;

/** What the page needs to show a cell's outputs. HTML is only flagged: a frame fetches it. */
final class CellJson {
  private static final ObjectMapper JSON = new ObjectMapper();

  private CellJson() {}

  static ArrayNode of(Execution execution) {
    ArrayNode outputs = JSON.createArrayNode();
    execution.outputs().forEach(output -> outputs.add(of(output)));
    execution.notes().forEach(note -> outputs.addObject().put("kind", "NOTE").put("text", note));
    return outputs;
  }

  static ObjectNode of(Output output) {
    ObjectNode json =
        JSON.createObjectNode()
            .put("kind", output.kind().name())
            .put("text", output.text())
            .put("html", output.mimeTypes().contains("text/html"));
    NotebookPage.imageAddress(output).ifPresent(address -> json.put("image", address));
    output
        .table()
        .ifPresent(
            table -> {
              ObjectNode shown = json.putObject("table").put("totalRows", table.totalRows());
              table.columns().forEach(shown.putArray("columns")::add);
              ArrayNode rows = shown.putArray("rows");
              // As text, since JavaScript would round a long integer.
              NotebookPage.firstRows(table).forEach(row -> row.forEach(rows.addArray()::add));
            });
    return json;
  }
}
