package dev.langchain4j.sandbox.internal.tables;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * A struct in Thrift's compact protocol, which is how Parquet encodes its metadata. Add fields in
 * the order of their ids, at most 15 apart.
 */
final class ThriftStruct {
  private static final int TRUE = 1;
  private static final int FALSE = 2;
  private static final int I32 = 5;
  private static final int I64 = 6;
  private static final int BINARY = 8;
  private static final int LIST = 9;
  private static final int STRUCT = 12;
  private static final int LONG_LIST = 15;

  private final ByteArrayOutputStream fields = new ByteArrayOutputStream();
  private int lastId;

  ThriftStruct bool(int id, boolean value) {
    return field(id, value ? TRUE : FALSE);
  }

  ThriftStruct i32(int id, int value) {
    return field(id, I32).integer(value);
  }

  ThriftStruct i64(int id, long value) {
    return field(id, I64).integer(value);
  }

  ThriftStruct string(int id, String value) {
    return field(id, BINARY).text(value);
  }

  ThriftStruct struct(int id, ThriftStruct value) {
    return field(id, STRUCT).nested(value);
  }

  ThriftStruct i32s(int id, List<Integer> values) {
    return list(id, I32, values, value -> integer(value));
  }

  ThriftStruct strings(int id, List<String> values) {
    return list(id, BINARY, values, this::text);
  }

  ThriftStruct structs(int id, List<ThriftStruct> values) {
    return list(id, STRUCT, values, this::nested);
  }

  byte[] toBytes() {
    return Arrays.copyOf(fields.toByteArray(), fields.size() + 1); // The stop field is a zero.
  }

  private ThriftStruct field(int id, int type) {
    fields.write(((id - lastId) << 4) | type);
    lastId = id;
    return this;
  }

  private <T> ThriftStruct list(int id, int type, List<T> values, Consumer<T> writer) {
    field(id, LIST);
    fields.write((Math.min(values.size(), LONG_LIST) << 4) | type);
    if (values.size() >= LONG_LIST) {
      writeVarint(fields, values.size());
    }
    values.forEach(writer);
    return this;
  }

  private ThriftStruct integer(long value) {
    writeVarint(fields, (value << 1) ^ (value >> 63)); // Zigzag encoding.
    return this;
  }

  private ThriftStruct text(String value) {
    byte[] bytes = value.getBytes(UTF_8);
    writeVarint(fields, bytes.length);
    fields.writeBytes(bytes);
    return this;
  }

  private ThriftStruct nested(ThriftStruct value) {
    fields.writeBytes(value.toBytes());
    return this;
  }

  /** Seven bits to a byte, the lowest first. */
  static void writeVarint(ByteArrayOutputStream target, long value) {
    long rest = value;
    for (; (rest >>> 7) != 0; rest >>>= 7) {
      target.write((int) rest | 0x80);
    }
    target.write((int) rest);
  }
}
