package dev.langchain4j.sandbox.internal.tables;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.ChunkedInput;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.text.TableSummary;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * A result set as the bytes of a Parquet file. Not thread-safe.
 *
 * <p>Rows are fetched by whoever reads {@link #content()}, one row group at a time, so memory does
 * not grow with their number. A failure is thrown from that stream before the file's footer, and so
 * cancels the upload that reads it.
 *
 * <p>This package writes only the simplest form of the format: flat columns, the plain encoding and
 * no compression. Apache's own writer would bring Hadoop's classes into the application, and
 * pyarrow is not in every image.
 */
public final class ParquetTable {
  /** A row group ends with the row that takes it past this size. */
  private static final int ROW_GROUP_BYTES = 4 << 20;

  private final ResultSet source;
  private final List<Column> columns;
  private final ParquetFooter footer;
  private final Deque<ByteBuffer> ready = new ArrayDeque<>(List.of(ParquetFooter.magic()));
  private long rows;
  private boolean ended;

  /** Refuses a column that cannot be written. It reads no row. */
  public ParquetTable(ResultSet source) {
    this.source = Checks.notNull(source, "rows");
    try {
      columns = columnsOf(source.getMetaData());
    } catch (SQLException e) {
      throw failed(e);
    }
    footer = new ParquetFooter(columns);
  }

  private static List<Column> columnsOf(ResultSetMetaData metadata) throws SQLException {
    List<Column> columns = new ArrayList<>();
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER); // As DuckDB compares them.
    for (int index = 1; index <= metadata.getColumnCount(); index++) {
      String name = metadata.getColumnLabel(index);
      if (name == null || name.isEmpty()) {
        throw unsupported("Column " + index + " has no name. Give it one with AS");
      }
      if (!names.add(name)) {
        throw unsupported(Column.cannotWrite(name, "another has that name. Rename one with AS"));
      }
      Optional<Encoder> encoder = Encoders.of(metadata, index);
      if (encoder.isEmpty()) {
        String problem = "its type %s is not supported. Cast it in the query, to text or a number";
        throw unsupported(
            Column.cannotWrite(name, problem.formatted(metadata.getColumnTypeName(index))));
      }
      columns.add(new Column(name, index, encoder.get()));
    }
    if (columns.isEmpty()) {
      throw unsupported("Cannot write a table with no columns");
    }
    return columns;
  }

  /** The file. It can be read once. */
  public InputStream content() {
    return new ChunkedInput(
        () -> {
          if (ready.isEmpty() && !ended) {
            encodeRowGroup();
          }
          return Optional.ofNullable(ready.poll());
        });
  }

  /** How many rows have been read. */
  public long rows() {
    return rows;
  }

  /** What the model is told, once the content has been read. */
  public String summary() {
    Map<String, String> types = new LinkedHashMap<>();
    columns.forEach(column -> types.put(column.name(), column.type().label()));
    return TableSummary.of(rows, types);
  }

  private void encodeRowGroup() {
    Failures.throwIfInterrupted();
    long before = rows;
    try {
      ended = !fillPages();
    } catch (SQLException e) {
      throw failed(e);
    }
    if (rows > before) {
      List<Long> pageSizes = new ArrayList<>();
      for (Column column : columns) {
        List<ByteBuffer> page = column.takePage(ended).encode();
        pageSizes.add(page.stream().mapToLong(ByteBuffer::remaining).sum());
        ready.addAll(page);
      }
      footer.addRowGroup(rows - before, pageSizes);
    }
    if (ended) {
      ready.add(footer.encode());
    }
  }

  /** Returns false if the rows ran out first. */
  private boolean fillPages() throws SQLException {
    while (source.next()) {
      rows++;
      long size = 0;
      for (Column column : columns) {
        column.read(source, rows);
        size += column.size();
      }
      if (size >= ROW_GROUP_BYTES) {
        return true;
      }
    }
    return false;
  }

  private SandboxException failed(SQLException cause) {
    return new SandboxException(
        Reason.IO,
        "The query failed after " + rows + " rows, so no file was written: " + cause.getMessage(),
        cause);
  }

  private static SandboxException unsupported(String message) {
    return new SandboxException(Reason.UNSUPPORTED, message);
  }
}
