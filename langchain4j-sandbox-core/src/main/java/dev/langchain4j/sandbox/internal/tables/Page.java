package dev.langchain4j.sandbox.internal.tables;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** One column's values in one row group, as a Parquet data page in the plain encoding. */
final class Page {
  static final int PLAIN_ENCODING = 0;
  static final int RLE_ENCODING = 3;
  private static final int DATA_PAGE = 0;

  private final BitSet present = new BitSet();
  private ByteBuffer values = allocate(64);
  private int rows;
  private int booleans;

  /** Ends a row. Its value, unless it is null, is put before or after this, in the rows' order. */
  void endRow(boolean hasValue) {
    present.set(rows++, hasValue);
  }

  void putBoolean(boolean value) {
    int bit = booleans++ % Byte.SIZE;
    if (bit == 0) {
      room(1).put((byte) 0);
    }
    if (value) {
      int last = values.position() - 1;
      values.put(last, (byte) (values.get(last) | (1 << bit)));
    }
  }

  /** The buffer of values, with room for so many more bytes. */
  ByteBuffer room(int bytes) {
    if (values.remaining() < bytes) {
      values = allocate(2 * values.position() + bytes).put(values.flip());
    }
    return values;
  }

  /** A null counts as a byte, so that a page of nulls fills up too. */
  long size() {
    return (long) values.position() + rows;
  }

  /**
   * The page's header, its definition levels, which say which rows have a value, and its values.
   */
  List<ByteBuffer> encode() {
    int bitmapBytes = (rows + Byte.SIZE - 1) / Byte.SIZE;
    ByteArrayOutputStream run = new ByteArrayOutputStream();
    ThriftStruct.writeVarint(run, ((long) bitmapBytes << 1) | 1); // One bit-packed run.
    run.writeBytes(Arrays.copyOf(present.toByteArray(), bitmapBytes));
    ByteBuffer levels =
        allocate(Integer.BYTES + run.size()).putInt(run.size()).put(run.toByteArray()).flip();

    int size = levels.remaining() + values.position();
    ThriftStruct dataPageHeader =
        new ThriftStruct()
            .i32(1, rows) // num_values
            .i32(2, PLAIN_ENCODING) // encoding
            .i32(3, RLE_ENCODING) // definition_level_encoding
            .i32(4, RLE_ENCODING); // repetition_level_encoding
    ThriftStruct header =
        new ThriftStruct()
            .i32(1, DATA_PAGE) // type
            .i32(2, size) // uncompressed_page_size
            .i32(3, size) // compressed_page_size
            .struct(5, dataPageHeader);
    return List.of(ByteBuffer.wrap(header.toBytes()), levels, values.flip());
  }

  static ByteBuffer allocate(int bytes) {
    return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
