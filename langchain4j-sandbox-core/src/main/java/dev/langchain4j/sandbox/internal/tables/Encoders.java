package dev.langchain4j.sandbox.internal.tables;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.ZoneOffset.UTC;

import dev.langchain4j.sandbox.internal.Text;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Says which SQL types can be written, and as what. docs/queries.md has the same table. */
final class Encoders {
  /** While it is written, a value is in memory several times over. */
  private static final long MAX_VALUE_BYTES =
      Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 8);

  /** Python's dates. One that is outside them would make pandas refuse the whole file. */
  private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();

  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
  private static final long SECONDS_PER_DAY = 86_400;

  private static final Encoder BOOLEAN =
      new Direct<>(ParquetType.BOOLEAN, ResultSet::getBoolean, Page::putBoolean);

  /** All sizes become 64 bits, since NumPy's smaller integers overflow without a word. */
  private static final Encoder INTEGER =
      new Direct<>(ParquetType.INTEGER, ResultSet::getLong, Encoders::putLong);

  private static final Encoder FLOAT =
      new Direct<>(
          ParquetType.FLOAT,
          ResultSet::getFloat,
          (page, value) -> page.room(Float.BYTES).putFloat(value));
  private static final Encoder DOUBLE =
      new Direct<>(
          ParquetType.DOUBLE,
          ResultSet::getDouble,
          (page, value) -> page.room(Double.BYTES).putDouble(value));
  private static final Encoder STRING =
      new Direct<>(ParquetType.STRING, ResultSet::getString, Encoders::putText);
  private static final Encoder BINARY =
      new Direct<>(ParquetType.BINARY, ResultSet::getBytes, Encoders::putBytes);

  // java.sql's own dates and times would pass through the JVM's time zone and the Julian calendar.
  private static final Encoder DATE =
      temporal(
          ParquetType.DATE,
          LocalDate.class,
          (page, date) -> page.room(Integer.BYTES).putInt(checkedDay(date.toEpochDay())));
  private static final Encoder TIME =
      temporal(ParquetType.TIME, LocalTime.class, (page, time) -> putLong(page, microsOf(time)));
  private static final Encoder TIMESTAMP =
      temporal(
          ParquetType.TIMESTAMP,
          LocalDateTime.class,
          (page, time) -> putInstant(page, time.toInstant(UTC)));
  private static final Encoder INSTANT =
      temporal(
          ParquetType.INSTANT,
          OffsetDateTime.class,
          (page, time) -> putInstant(page, time.toInstant()));

  /** Parquet's time of day has no offset, so this is ISO 8601 text. */
  private static final Encoder OFFSET_TIME =
      temporal(
          ParquetType.STRING,
          OffsetTime.class,
          (page, time) -> {
            checkBeforeMidnight(time.toLocalTime());
            putText(page, DateTimeFormatter.ISO_OFFSET_TIME.format(time));
          });

  private interface Getter<T> {
    @Nullable T get(ResultSet row, int column) throws SQLException;
  }

  /** Puts each value in the page at once. */
  private record Direct<T>(ParquetType type, Getter<T> getter, BiConsumer<Page, T> putter)
      implements Encoder {
    @Override
    public boolean encode(ResultSet row, int column, Page page) throws SQLException {
      T value = getter.get(row, column);
      if (value == null || row.wasNull()) {
        return false;
      }
      putter.accept(page, value);
      return true;
    }
  }

  private Encoders() {}

  /** Absent if the column's type cannot be written. */
  static Optional<Encoder> of(ResultSetMetaData columns, int column) throws SQLException {
    // JDBC has no code for some of these, and PostgreSQL's driver gives the rest a misleading one.
    return Optional.ofNullable(
        switch (String.valueOf(columns.getColumnTypeName(column)).toLowerCase(Locale.ROOT)) {
          case "timestamptz" -> INSTANT;
          case "timetz" -> OFFSET_TIME;
          case "uuid", "json", "jsonb", "citext" -> STRING;
          case "money" ->
              columns.getColumnType(column) == Types.DOUBLE ? null : byCode(columns, column);
          default -> byCode(columns, column);
        });
  }

  private static @Nullable Encoder byCode(ResultSetMetaData columns, int column)
      throws SQLException {
    return switch (columns.getColumnType(column)) {
      case Types.BOOLEAN -> BOOLEAN;
      case Types.BIT -> columns.getPrecision(column) == 1 ? BOOLEAN : null;
      case Types.TINYINT, Types.SMALLINT, Types.INTEGER, Types.BIGINT -> INTEGER;
      case Types.REAL -> FLOAT;
      case Types.FLOAT, Types.DOUBLE -> DOUBLE;
      case Types.NUMERIC, Types.DECIMAL ->
          new DecimalEncoder(columns.getPrecision(column), columns.getScale(column));
      case Types.CHAR, Types.VARCHAR, Types.LONGVARCHAR, Types.CLOB -> STRING;
      case Types.NCHAR, Types.NVARCHAR, Types.LONGNVARCHAR, Types.NCLOB -> STRING;
      case Types.SQLXML, Types.NULL -> STRING;
      case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB -> BINARY;
      case Types.DATE -> DATE;
      case Types.TIME -> TIME;
      case Types.TIME_WITH_TIMEZONE -> OFFSET_TIME;
      case Types.TIMESTAMP -> TIMESTAMP;
      case Types.TIMESTAMP_WITH_TIMEZONE -> INSTANT;
      default -> null;
    };
  }

  private static <T> Encoder temporal(ParquetType type, Class<T> read, BiConsumer<Page, T> putter) {
    return new Direct<>(type, (row, column) -> row.getObject(column, read), putter);
  }

  private static void putLong(Page page, long value) {
    page.room(Long.BYTES).putLong(value);
  }

  private static void putText(Page page, String text) {
    for (int i = 0; i < text.length(); ) {
      int character = text.codePointAt(i);
      if (character >= Character.MIN_SURROGATE && character <= Character.MAX_SURROGATE) {
        throw new ValueRefusedException(
            "half of a surrogate pair, which UTF-8 cannot hold. Select the column as binary");
      }
      i += Character.charCount(character);
    }
    putBytes(page, text.getBytes(UTF_8));
  }

  private static void putBytes(Page page, byte[] bytes) {
    if (bytes.length > MAX_VALUE_BYTES) {
      throw new ValueRefusedException(
          "a value of %s, over the limit of %s. Write it as a file of its own"
              .formatted(Text.size(bytes.length), Text.size(MAX_VALUE_BYTES)));
    }
    page.room(Integer.BYTES + bytes.length).putInt(bytes.length).put(bytes);
  }

  private static void putInstant(Page page, Instant time) {
    checkedDay(Math.floorDiv(time.getEpochSecond(), SECONDS_PER_DAY));
    putLong(page, time.getEpochSecond() * 1_000_000 + exactMicros(time.getNano()));
  }

  private static int checkedDay(long epochDay) {
    if (epochDay < FIRST_DAY || epochDay > LAST_DAY) {
      throw new ValueRefusedException(
          "infinity or a date outside the years 1 to 9999, which Python cannot hold. Make it NULL in the query, or cast the column to text");
    }
    return (int) epochDay;
  }

  private static long microsOf(LocalTime time) {
    checkBeforeMidnight(time);
    return exactMicros(time.toNanoOfDay());
  }

  /** PostgreSQL's driver gives 24:00:00 as the last nanosecond of the day. */
  private static void checkBeforeMidnight(LocalTime time) {
    if (time.equals(LocalTime.MAX)) {
      throw new ValueRefusedException(
          "the time 24:00:00, which Python cannot hold. Cast the column to text");
    }
  }

  private static long exactMicros(long nanos) {
    if (nanos % 1000 != 0) {
      throw new ValueRefusedException(
          "a time that is finer than a microsecond. Round it in the query, or cast the column to text");
    }
    return nanos / 1000;
  }
}
