package dev.langchain4j.sandbox;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.internal.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A dataframe's columns and first rows: at most 1,000 of each. Immutable. */
public final class OutputTable {
  static final String MIME_TYPE = "application/vnd.langchain4j.table+json";
  private static final int MOST = 1000;
  private static final int MOST_FORMATTED = 100;

  /** A JSON tree takes many times the memory of its text. */
  private static final int MAX_BYTES = 2 << 20;

  private final List<String> columns;
  private final List<List<@Nullable Object>> rows;
  private final List<List<String>> formattedRows;
  private final long totalRows;
  private final long totalColumns;

  private OutputTable(JsonNode json) {
    columns = Json.strings(json.path("columns"), MOST);
    List<List<@Nullable Object>> parsed = new ArrayList<>();
    for (int r = 0; r < Math.min(MOST, json.path("rows").size()); r++) {
      List<@Nullable Object> row = new ArrayList<>();
      for (int c = 0; c < columns.size(); c++) {
        row.add(scalar(json.path("rows").path(r).path(c)));
      }
      parsed.add(Collections.unmodifiableList(row));
    }
    rows = List.copyOf(parsed);
    // A table that an earlier release put in a journal has only its values.
    JsonNode texts = json.path(json.has("formattedRows") ? "formattedRows" : "rows");
    formattedRows =
        IntStream.range(0, Math.min(MOST_FORMATTED, Math.min(rows.size(), texts.size())))
            .mapToObj(r -> texts(texts.path(r), columns.size()))
            .toList();
    totalRows = Math.max(rows.size(), json.path("totalRows").asLong());
    totalColumns = Math.max(columns.size(), json.path("totalColumns").asLong());
  }

  static Optional<OutputTable> parse(byte[] json) {
    try {
      return json.length > MAX_BYTES
          ? Optional.empty()
          : Optional.of(new OutputTable(Json.MAPPER.readTree(json)));
    } catch (IOException notJson) {
      return Optional.empty();
    }
  }

  private static @Nullable Object scalar(JsonNode value) {
    if (value.isNumber()) {
      return value.numberValue();
    }
    if (value.has("infinity")) {
      return Math.copySign(Double.POSITIVE_INFINITY, value.path("infinity").asDouble());
    }
    return value.isBoolean() ? (Object) value.booleanValue() : value.textValue();
  }

  private static List<String> texts(JsonNode row, int width) {
    return IntStream.range(0, width).mapToObj(c -> row.path(c).asText("")).toList();
  }

  public List<String> columns() {
    return columns;
  }

  /**
   * Each value is a {@code String}, a {@code Number}, a {@code Boolean} or null. NaN is null, an
   * infinity is a {@code Double}, and text of over 1,000 characters is cut with an ellipsis.
   */
  public List<List<@Nullable Object>> rows() {
    return rows;
  }

  /**
   * The first rows, at most 100, as text for people to read. pandas formats its own frames, so
   * {@code 0.1 + 0.2} reads {@code 0.3}, and the code's display options apply.
   */
  public List<List<String>> formattedRows() {
    return formattedRows;
  }

  /** How many rows the whole dataframe has. */
  public long totalRows() {
    return totalRows;
  }

  /** How many {@link #columns()} there would be if none were left out. */
  public long totalColumns() {
    return totalColumns;
  }
}
