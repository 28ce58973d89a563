package dev.langchain4j.sandbox.samples.web;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.samples.page.Display;

/**
 * What the page needs to show a cell's outputs. HTML and charts are only flagged: a frame fetches
 * them.
 */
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
        JSON.createObjectNode().put("kind", output.kind().name()).put("text", output.text());
    Display display = Display.of(output).orElse(null);
    if (display instanceof Display.Picture picture) {
      json.put("image", picture.address());
    } else if (display instanceof Display.Table table) {
      json.put("note", table.note())
          .putObject("table")
          .<ObjectNode>set("columns", JSON.valueToTree(table.columns()))
          .set("rows", JSON.valueToTree(table.rows()));
    } else if (display instanceof Display.Chart) {
      json.put("frame", "chart");
    } else if (display instanceof Display.Framed framed) {
      json.put("frame", "html").put("note", framed.note());
    }
    return json;
  }
}
