package dev.langchain4j.sandbox.samples;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import javax.imageio.ImageIO;

/** Checks the notebooks and pages that demos save. */
public final class Saved {
  /** The keys that notebook format 4.5 requires, by type of cell or output. */
  private static final Map<String, List<String>> KEYS =
      Map.of(
          "raw", List.of("cell_type", "id", "metadata", "source"),
          "markdown", List.of("cell_type", "id", "metadata", "source"),
          "code", List.of("cell_type", "id", "metadata", "source", "outputs", "execution_count"),
          "stream", List.of("output_type", "name", "text"),
          "display_data", List.of("output_type", "data", "metadata"),
          "execute_result", List.of("output_type", "data", "metadata", "execution_count"),
          "error", List.of("output_type", "ename", "evalue", "traceback"));

  private Saved() {}

  public static void assertNotebook(Path file, int codeCells, int charts) throws IOException {
    JsonNode notebook = new ObjectMapper().readTree(file.toFile());
    assertThat(notebook.fieldNames())
        .toIterable()
        .containsExactlyInAnyOrder("nbformat", "nbformat_minor", "metadata", "cells");
    assertThat(notebook.get("nbformat") + "." + notebook.get("nbformat_minor")).isEqualTo("4.5");
    for (JsonNode cell : notebook.get("cells")) {
      assertKeys(cell, "cell_type");
      cell.path("outputs").forEach(output -> assertKeys(output, "output_type"));
    }
    assertThat(notebook.findValuesAsText("id")).doesNotHaveDuplicates();
    assertThat(notebook.findValuesAsText("cell_type"))
        .filteredOn("code"::equals)
        .hasSize(codeCells);
    assertCharts(notebook.findValuesAsText("image/png"), charts);
  }

  static void assertPage(Path file, int cells, int charts) throws IOException {
    String html = Files.readString(file);
    assertThat(html).contains("In [" + cells + "]").doesNotContain("In [" + (cells + 1) + "]");
    assertThat(html).doesNotContainPattern("<script|href=|src=\"(?!data:)");
    assertCharts(
        Pattern.compile("data:image/png;base64,([^\"]+)")
            .matcher(html)
            .results()
            .map(match -> match.group(1))
            .toList(),
        charts);
  }

  private static void assertKeys(JsonNode node, String type) {
    assertThat(node.fieldNames())
        .toIterable()
        .containsExactlyInAnyOrderElementsOf(KEYS.get(node.get(type).asText()));
  }

  private static void assertCharts(List<String> encoded, int charts) throws IOException {
    assertThat(encoded).hasSize(charts);
    for (String png : encoded) {
      byte[] bytes = Base64.getDecoder().decode(png);
      assertThat(ImageIO.read(new ByteArrayInputStream(bytes)).getWidth()).isGreaterThan(300);
    }
  }
}
