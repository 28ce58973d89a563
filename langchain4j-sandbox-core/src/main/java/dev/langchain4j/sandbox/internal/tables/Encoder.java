package dev.langchain4j.sandbox.internal.tables;

import java.sql.ResultSet;
import java.sql.SQLException;

/** Turns one SQL type's values into Parquet's, or throws {@link ValueRefusedException}. */
interface Encoder {
  ParquetType type();

  /** Puts the current row's value in the page, now or in {@link #finish}. False if it is null. */
  boolean encode(ResultSet row, int column, Page page) throws SQLException;

  /** About how much memory the values take that it has not put in the page yet. */
  default long heldBytes() {
    return 0;
  }

  /** Puts those values in the page. {@code last} says that no rows follow. */
  default void finish(Page page, boolean last) {}
}
