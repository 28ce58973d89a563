package dev.langchain4j.sandbox;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.internal.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A dataframe's columns and first rows: at most 1,000 of each. Immutable. */
public final class OutputTable {
  static final String MIME_TYPE = "application/vnd.langchain4j.table+json";
  private static final int MOST = 1000;

  /** A JSON tree takes many times the memory of its text. */
  private static final int MAX_BYTES = 2 << 20;

  private final List<String> columns;
  private final List<List<@Nullable Object>> rows;
  private final long totalRows;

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
    totalRows = Math.max(rows.size(), json.path("totalRows").asLong());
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
    return value.isBoolean() ? (Object) value.booleanValue() : value.textValue();
  }

  public List<String> columns() {
    return columns;
  }

  /** Each value is a {@code String}, a {@code Number}, a {@code Boolean} or null. */
  public List<List<@Nullable Object>> rows() {
    return rows;
  }

  /** How many rows the whole dataframe has. */
  public long totalRows() {
    return totalRows;
  }
}
