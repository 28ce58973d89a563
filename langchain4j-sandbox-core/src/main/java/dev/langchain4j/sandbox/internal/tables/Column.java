package dev.langchain4j.sandbox.internal.tables;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Text;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.DateTimeException;

/** Copies one column of a result set into pages. */
final class Column {
  /** The SQL standard's class of errors in a value, as opposed to those of the connection. */
  private static final String DATA_EXCEPTION = "22";

  private final String name;
  private final int index;
  private final Encoder encoder;
  private Page page = new Page();
  private boolean hasNulls;

  Column(String name, int index, Encoder encoder) {
    this.name = name;
    this.index = index;
    this.encoder = encoder;
  }

  /** Adds the current row's value. {@code number} counts the rows from 1, for an error. */
  void read(ResultSet row, long number) throws SQLException {
    try {
      boolean hasValue = encoder.encode(row, index, page);
      page.endRow(hasValue);
      hasNulls |= !hasValue;
    } catch (ValueRefusedException e) {
      throw refusal("row " + number + " has " + e.getMessage(), e);
    } catch (DateTimeException e) {
      throw unreadable(number, e);
    } catch (SQLException e) {
      if (String.valueOf(e.getSQLState()).startsWith(DATA_EXCEPTION)) {
        throw unreadable(number, e);
      }
      throw e;
    }
  }

  /** About how many bytes it holds. */
  long size() {
    return page.size() + encoder.heldBytes();
  }

  /** Returns the values read since the last call. {@code last} says that no rows follow. */
  Page takePage(boolean last) {
    try {
      encoder.finish(page, last);
    } catch (ValueRefusedException e) {
      throw refusal("it has " + e.getMessage(), e);
    }
    Page full = page;
    page = new Page();
    return full;
  }

  String name() {
    return name;
  }

  /** It is final once a page has been taken. */
  ParquetType type() {
    return encoder.type();
  }

  boolean hasNulls() {
    return hasNulls;
  }

  private SandboxException unreadable(long number, Exception cause) {
    return refusal(
        "row %d has a value that the driver cannot read as a %s, such as NaN or infinity. Make it NULL in the query, or cast the column to text"
            .formatted(number, type().label()),
        cause);
  }

  private SandboxException refusal(String problem, Exception cause) {
    return new SandboxException(Reason.UNSUPPORTED, cannotWrite(name, problem), cause);
  }

  static String cannotWrite(String name, String problem) {
    return "Cannot write the column " + Text.quote(name) + ": " + problem;
  }
}
