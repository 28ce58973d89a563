package dev.langchain4j.sandbox.internal.tables;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.internal.Json;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The end of a Parquet file, which holds its schema and says where each page is. */
final class ParquetFooter {
  private static final int UNCOMPRESSED = 0;

  /**
   * Unless it is told to use these types, pandas makes integers with a null into floats, which
   * changes those over 2^53, and booleans with a null into objects.
   */
  private static final Map<ParquetType, String> NULLABLE_IN_PANDAS =
      Map.of(ParquetType.INTEGER, "Int64", ParquetType.BOOLEAN, "boolean");

  private final List<Column> columns;
  private final List<ThriftStruct> rowGroups = new ArrayList<>();
  private long offset = magic().remaining();
  private long rows;

  ParquetFooter(List<Column> columns) {
    this.columns = columns;
  }

  /** What a file starts and ends with. */
  static ByteBuffer magic() {
    return ByteBuffer.wrap("PAR1".getBytes(US_ASCII));
  }

  /** Records the next row group in the file, which has one page for each column. */
  void addRowGroup(long groupRows, List<Long> pageSizes) {
    long start = offset;
    List<ThriftStruct> chunks = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      long size = pageSizes.get(i);
      ThriftStruct metadata =
          new ThriftStruct()
              .i32(1, columns.get(i).type().physical()) // type
              .i32s(2, List.of(Page.PLAIN_ENCODING, Page.RLE_ENCODING)) // encodings
              .strings(3, List.of(columns.get(i).name())) // path_in_schema
              .i32(4, UNCOMPRESSED) // codec
              .i64(5, groupRows) // num_values
              .i64(6, size) // total_uncompressed_size
              .i64(7, size) // total_compressed_size
              .i64(9, offset); // data_page_offset
      chunks.add(new ThriftStruct().i64(2, 0).struct(3, metadata)); // Field 2 is unused.
      offset += size;
    }
    rowGroups.add(
        new ThriftStruct()
            .structs(1, chunks) // columns
            .i64(2, offset - start) // total_byte_size
            .i64(3, groupRows)); // num_rows
    rows += groupRows;
  }

  ByteBuffer encode() {
    List<ThriftStruct> schema = new ArrayList<>();
    schema.add(new ThriftStruct().string(4, "schema").i32(5, columns.size())); // The root.
    columns.forEach(column -> schema.add(column.type().schemaElement(column.name())));
    ThriftStruct pandas = new ThriftStruct().string(1, "pandas").string(2, pandasMetadata());
    byte[] metadata =
        new ThriftStruct()
            .i32(1, 1) // version
            .structs(2, schema)
            .i64(3, rows) // num_rows
            .structs(4, rowGroups)
            .structs(5, List.of(pandas)) // key_value_metadata
            .string(6, "langchain4j-sandbox") // created_by
            .toBytes();
    return Page.allocate(metadata.length + Integer.BYTES + magic().remaining())
        .put(metadata)
        .putInt(metadata.length)
        .put(magic())
        .flip();
  }

  private String pandasMetadata() {
    ObjectNode metadata = Json.object();
    metadata.putArray("index_columns");
    ArrayNode described = metadata.putArray("columns");
    for (Column column : columns) {
      String nullable = NULLABLE_IN_PANDAS.get(column.type());
      if (nullable != null && column.hasNulls()) {
        described
            .addObject()
            .put("name", column.name())
            .put("field_name", column.name())
            .put("pandas_type", column.type().label())
            .put("numpy_type", nullable)
            .putNull("metadata");
      }
    }
    return metadata.toString();
  }
}
