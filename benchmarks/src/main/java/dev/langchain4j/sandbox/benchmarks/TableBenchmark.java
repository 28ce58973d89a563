package dev.langchain4j.sandbox.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxFiles;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.docker.DockerRuntime;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Locale;
import java.util.function.Consumer;

/**
 * Writes a PostgreSQL table into a sandbox with {@code writeTable}, and as CSV, in a JVM with a 128
 * MB heap. It fails if a target is missed.
 */
public final class TableBenchmark {
  private static final int HEAP_MEBIBYTES = 128;
  private static final int ROWS = 1_000_000;
  private static final int REPEATS = 5;
  private static final double MOST_AGAINST_CSV = 2;
  private static final double MOST_FOR_TEN_TIMES_THE_ROWS = 12;

  /** The rows are stored first, so that making them up is no part of either time. */
  private static final String CREATE =
      """
      create temporary table %s as
      select i::bigint as id,
        'Customer ' || i %% 9973 as customer,
        lpad((i %% 1000)::text, 5, '0') as zip,
        case i %% 3 when 0 then 'NA' when 1 then '' end as region,
        nullif(i %% 9, 0) as quantity,
        (i %% 90001 * 0.01)::numeric(12, 2) as amount,
        i %% 2 = 0 as paid,
        date '2026-01-01' + i %% 365 as ordered_on,
        timestamptz '2026-01-01 00:00Z' + i * interval '1.5 second' as paid_at
      from generate_series(1, %d) as t(i)""";

  private final Connection database;
  private final Sandbox sandbox;

  private TableBenchmark(Connection database, Sandbox sandbox) {
    this.database = database;
    this.sandbox = sandbox;
  }

  public static void main(String[] arguments)
      throws IOException, InterruptedException, SQLException {
    Heap.limit(HEAP_MEBIBYTES, TableBenchmark.class);
    boolean met;
    try (Connection database = DriverManager.getConnection(System.getenv("SANDBOX_TEST_DATABASE"));
        SandboxRegistry registry = SandboxRegistry.on(DockerRuntime.create());
        Sandbox sandbox = registry.open()) {
      met = new TableBenchmark(database, sandbox).run();
    }
    System.exit(met ? 0 : 1);
  }

  private boolean run() throws SQLException {
    database.setAutoCommit(false);
    try (Statement statement = database.createStatement()) {
      statement.execute(CREATE.formatted("large", ROWS));
      statement.execute(CREATE.formatted("small", ROWS / 10));
    }
    Samples large = new Samples();
    Samples small = new Samples();
    Samples csv = new Samples();
    measure(new Samples(), new Samples(), new Samples()); // Warms up the JVM.
    for (int i = 0; i < REPEATS; i++) {
      measure(large, small, csv);
    }
    checkTotal();

    System.out.println("heap: " + (Runtime.getRuntime().maxMemory() >> 20) + " MiB");
    report("writeTable, %,d rows: %.0f ms", ROWS, large.median());
    report("writeTable, %,d rows: %.0f ms", ROWS / 10, small.median());
    report("CSV, %,d rows: %.0f ms", ROWS, csv.median());
    double againstCsv = large.median() / csv.median();
    double growth = large.median() / small.median();
    report("against CSV: %.2f times (at most %.0f)", againstCsv, MOST_AGAINST_CSV);
    report("ten times the rows: %.1f times (at most %.0f)", growth, MOST_FOR_TEN_TIMES_THE_ROWS);
    return againstCsv <= MOST_AGAINST_CSV && growth <= MOST_FOR_TEN_TIMES_THE_ROWS;
  }

  private void measure(Samples large, Samples small, Samples csv) {
    SandboxFiles files = sandbox.files();
    large.time(() -> select("large", rows -> files.writeTable("large.parquet", rows)));
    small.time(() -> select("small", rows -> files.writeTable("small.parquet", rows)));
    csv.time(() -> select("large", rows -> files.write("large.csv", out -> writeCsv(rows, out))));
  }

  private void select(String table, Consumer<ResultSet> reader) {
    try (PreparedStatement query = database.prepareStatement("select * from " + table)) {
      query.setFetchSize(10_000);
      try (ResultSet rows = query.executeQuery()) {
        reader.accept(rows);
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /**
   * The quickest CSV: the driver's own text, with no quoting, sent while the next rows are read.
   */
  private static void writeCsv(ResultSet rows, OutputStream out) throws IOException {
    try (Writer csv = new BufferedWriter(new OutputStreamWriter(out, UTF_8))) {
      int columns = rows.getMetaData().getColumnCount();
      StringBuilder line = new StringBuilder();
      while (rows.next()) {
        line.setLength(0);
        for (int column = 1; column <= columns; column++) {
          String value = rows.getString(column);
          line.append(value == null ? "" : value).append(column < columns ? ',' : '\n');
        }
        csv.append(line);
      }
    } catch (SQLException e) {
      throw new IOException(e);
    }
  }

  private void checkTotal() throws SQLException {
    try (Statement statement = database.createStatement();
        ResultSet total = statement.executeQuery("select sum(amount) from large")) {
      total.next();
      sandbox
          .run(
              """
              import polars
              table = polars.read_parquet("large.parquet")
              assert (len(table), str(table["amount"].sum())) == (%d, "%s")
              assert sum(1 for line in open("large.csv")) == len(table)"""
                  .formatted(ROWS, total.getString(1)))
          .orThrow();
    }
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static void report(String format, Object... values) {
    System.out.println(String.format(Locale.ROOT, format, values));
  }
}
