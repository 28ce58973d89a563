package dev.langchain4j.sandbox.samples;

import static dev.langchain4j.sandbox.samples.Expected.scripted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.sandbox.SandboxFiles;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DatabaseDemoIT {
  @Test
  void should_compute_over_one_tenants_rows_and_show_the_model_none(@TempDir Path folder)
      throws SQLException {
    DemoRun run = DemoRun.named("database", folder, "");

    try (Connection database = DriverManager.getConnection(DatabaseDemo.DATABASE);
        ResultSet unpaid =
            database
                .createStatement()
                .executeQuery(
                    """
                    select sum(amount), sum(amount) filter (where region = 'NA')
                    from invoices where tenant = 'acme' and paid_at is null""")) {
      unpaid.next();
      assertThat(run.answers())
          .containsExactly(
              scripted(
                  "%,.2f is unpaid, of which %,.2f in NA.",
                  unpaid.getBigDecimal(1), unpaid.getBigDecimal(2)));
    }
    assertThat(run.out())
        .contains("2000 rows, 6 columns", "\"amount\" decimal(10,2)", "\"paid_at\" timestamp[UTC]")
        .doesNotContain("Customer ", "APAC");
  }

  /** PostgreSQL, on which core tests the rest, cannot hold these. */
  @Test
  void should_refuse_the_values_of_h2_that_would_not_arrive_exactly() throws SQLException {
    try (Connection database = DriverManager.getConnection("jdbc:h2:mem:");
        SandboxRegistry sandboxes = SandboxRegistry.on(FakeRuntime.create())) {
      SandboxFiles files = sandboxes.open().files();

      assertThatThrownBy(() -> write(files, database, "timestamp '2026-01-01 00:00:00.000000001'"))
          .hasMessageContainingAll("\"ODD\"", "finer than a microsecond");
      assertThatThrownBy(() -> write(files, database, "char(55357)"))
          .hasMessageContainingAll("\"ODD\"", "surrogate");
      assertThat(files.list()).isEmpty();
    }
  }

  private static void write(SandboxFiles files, Connection database, String value)
      throws SQLException {
    files.writeTable("t", database.createStatement().executeQuery("select " + value + " as odd"));
  }
}
