package dev.langchain4j.sandbox.internal.tables;

import java.math.BigInteger;
import java.util.function.UnaryOperator;

/**
 * A column's type in the file. The numbers are those of the format's {@code parquet.thrift}.
 *
 * @param label what the model is told
 * @param physical how the values are stored
 * @param length the bytes of each value, if the physical type leaves that to the schema
 * @param annotation adds to a {@code SchemaElement} what the stored values mean: its {@code
 *     converted_type} (6), which older readers use, and its {@code logicalType} (10)
 */
record ParquetType(String label, int physical, int length, UnaryOperator<ThriftStruct> annotation) {
  private static final int PHYSICAL_BOOLEAN = 0;
  private static final int PHYSICAL_INT32 = 1;
  private static final int PHYSICAL_INT64 = 2;
  private static final int PHYSICAL_FLOAT = 4;
  private static final int PHYSICAL_DOUBLE = 5;
  private static final int PHYSICAL_BYTE_ARRAY = 6;
  private static final int PHYSICAL_FIXED_BYTE_ARRAY = 7;

  private static final int CONVERTED_UTF8 = 0;
  private static final int CONVERTED_DECIMAL = 5;
  private static final int CONVERTED_DATE = 6;
  private static final int CONVERTED_TIME_MICROS = 8;
  private static final int CONVERTED_TIMESTAMP_MICROS = 10;

  private static final int LOGICAL_STRING = 1;
  private static final int LOGICAL_DECIMAL = 5;
  private static final int LOGICAL_DATE = 6;
  private static final int LOGICAL_TIME = 7;
  private static final int LOGICAL_TIMESTAMP = 8;

  private static final int UNIT_MICROS = 2;
  private static final int OPTIONAL = 1;

  static final ParquetType BOOLEAN = plain("bool", PHYSICAL_BOOLEAN);
  static final ParquetType INTEGER = plain("int64", PHYSICAL_INT64);
  static final ParquetType FLOAT = plain("float32", PHYSICAL_FLOAT);
  static final ParquetType DOUBLE = plain("float64", PHYSICAL_DOUBLE);
  static final ParquetType BINARY = plain("binary", PHYSICAL_BYTE_ARRAY);
  static final ParquetType STRING =
      annotated("string", PHYSICAL_BYTE_ARRAY, CONVERTED_UTF8, LOGICAL_STRING, new ThriftStruct());
  static final ParquetType DATE =
      annotated("date", PHYSICAL_INT32, CONVERTED_DATE, LOGICAL_DATE, new ThriftStruct());
  static final ParquetType TIME =
      annotated("time", PHYSICAL_INT64, CONVERTED_TIME_MICROS, LOGICAL_TIME, micros(false));
  static final ParquetType TIMESTAMP = timestamp("timestamp", false);
  static final ParquetType INSTANT = timestamp("timestamp[UTC]", true);

  static ParquetType decimal(int precision, int scale) {
    ThriftStruct parameters = new ThriftStruct().i32(1, scale).i32(2, precision);
    return new ParquetType(
        "decimal(" + precision + "," + scale + ")",
        PHYSICAL_FIXED_BYTE_ARRAY,
        BigInteger.TEN.pow(precision).toByteArray().length,
        element ->
            element
                .i32(6, CONVERTED_DECIMAL)
                .i32(7, scale)
                .i32(8, precision)
                .struct(10, new ThriftStruct().struct(LOGICAL_DECIMAL, parameters)));
  }

  private static ParquetType plain(String label, int physical) {
    return new ParquetType(label, physical, 0, element -> element);
  }

  private static ParquetType timestamp(String label, boolean utc) {
    return annotated(
        label, PHYSICAL_INT64, CONVERTED_TIMESTAMP_MICROS, LOGICAL_TIMESTAMP, micros(utc));
  }

  private static ParquetType annotated(
      String label, int physical, int converted, int logical, ThriftStruct parameters) {
    ThriftStruct logicalType = new ThriftStruct().struct(logical, parameters);
    return new ParquetType(
        label, physical, 0, element -> element.i32(6, converted).struct(10, logicalType));
  }

  private static ThriftStruct micros(boolean utc) {
    ThriftStruct unit = new ThriftStruct().struct(UNIT_MICROS, new ThriftStruct());
    return new ThriftStruct().bool(1, utc).struct(2, unit);
  }

  /** Every column may hold nulls: an outer join gives them, whatever the driver reports. */
  ThriftStruct schemaElement(String name) {
    ThriftStruct element = new ThriftStruct().i32(1, physical);
    if (length > 0) {
      element.i32(2, length);
    }
    return annotation.apply(element.i32(3, OPTIONAL).string(4, name));
  }
}
