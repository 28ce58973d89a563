package dev.langchain4j.sandbox.internal.tables;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes decimals exactly, or not at all.
 *
 * <p>A Parquet column has one scale. Many results declare none: PostgreSQL's plain {@code numeric}
 * does not, nor does any sum or product. Such a column's first page is held back, and its values
 * decide the scale.
 */
final class DecimalEncoder implements Encoder {
  /** The most digits that polars and DuckDB read as a decimal. */
  private static final int MAX_PRECISION = 38;

  /** Places for rows that were not seen yet. Many more would overflow the readers' products. */
  private static final int SPARE_PLACES = 6;

  private static final int OBJECT_BYTES = 48;

  private final List<BigDecimal> held = new ArrayList<>();
  private long heldBytes;
  private boolean decided;
  private int precision = MAX_PRECISION;
  private int scale;
  private ParquetType type = ParquetType.decimal(MAX_PRECISION, 0);

  /** Takes what the driver declares, which need not be anything that Parquet allows. */
  DecimalEncoder(int precision, int scale) {
    if (precision >= 1 && precision <= MAX_PRECISION && scale >= 0 && scale <= precision) {
      decide(precision, scale);
    }
  }

  private void decide(int precision, int scale) {
    this.precision = precision;
    this.scale = scale;
    type = ParquetType.decimal(precision, scale);
    decided = true;
  }

  @Override
  public ParquetType type() {
    return type;
  }

  @Override
  public boolean encode(ResultSet row, int column, Page page) throws SQLException {
    BigDecimal value = row.getBigDecimal(column);
    if (value == null) {
      return false;
    }
    if (decided) {
      put(page, value);
    } else {
      held.add(value);
      heldBytes += OBJECT_BYTES + value.precision();
    }
    return true;
  }

  @Override
  public long heldBytes() {
    return heldBytes;
  }

  @Override
  public void finish(Page page, boolean last) {
    if (decided) {
      return;
    }
    int places = held.stream().mapToInt(BigDecimal::scale).reduce(0, Math::max);
    int wholeDigits = held.stream().mapToInt(DecimalEncoder::wholeDigits).reduce(0, Math::max);
    int room = Math.max(0, MAX_PRECISION - wholeDigits);
    int spare = last || places >= room ? 0 : Math.min(SPARE_PLACES, (room - places) / 2);
    decide(MAX_PRECISION, Math.min(places, room) + spare);
    held.forEach(value -> put(page, value));
    held.clear();
    heldBytes = 0;
  }

  /** As a big-endian two's complement integer of the type's length. */
  private void put(Page page, BigDecimal value) {
    if (wholeDigits(value) > precision - scale
        || (value.scale() > scale && value.stripTrailingZeros().scale() > scale)) {
      throw new ValueRefusedException(
          "a number that does not fit its %s without rounding. Cast the column to numeric(p, s) with p up to %d, to double precision or to text"
              .formatted(type.label(), MAX_PRECISION));
    }
    byte[] digits = value.setScale(scale, RoundingMode.UNNECESSARY).unscaledValue().toByteArray();
    ByteBuffer target = page.room(type.length());
    for (int i = digits.length; i < type.length(); i++) {
      target.put((byte) (value.signum() < 0 ? -1 : 0));
    }
    target.put(digits);
  }

  private static int wholeDigits(BigDecimal value) {
    return value.signum() == 0 ? 0 : value.precision() - value.scale();
  }
}
