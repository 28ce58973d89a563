package dev.langchain4j.sandbox.samples;

import static dev.langchain4j.sandbox.samples.Expected.greatest;
import static dev.langchain4j.sandbox.samples.Expected.revenue;
import static dev.langchain4j.sandbox.samples.Expected.revenueIn;
import static dev.langchain4j.sandbox.samples.Expected.rows;
import static dev.langchain4j.sandbox.samples.Expected.scripted;
import static java.util.stream.Collectors.averagingInt;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NotebookDemosIT {
  @TempDir Path folder;

  @Test
  void should_return_the_pipelines_file_and_value_to_java() throws IOException {
    List<String[]> bulk =
        rows(SampleData.orders()).stream().filter(o -> Integer.parseInt(o[2]) >= 6).toList();
    Map<String, BigDecimal> regions = revenue(bulk, order -> order[1]);

    DemoRun run = DemoRun.named("pipeline", folder, "");

    assertThat(run.out())
        .contains("java> Summary[orders=" + bulk.size() + ", revenue=" + sum(regions) + "]")
        .doesNotContain("Model:");
    assertThat(revenueIn(folder.resolve("pipeline/bulk.csv"))).isEqualTo(regions);
    assertSaved("pipeline", 2, 1);
  }

  @Test
  void should_let_the_analyst_compute_from_the_researchers_dataframe() throws IOException {
    List<String[]> closed =
        rows(SampleData.tickets()).stream().filter(ticket -> !ticket[2].isEmpty()).toList();
    Map<String, Double> shares =
        closed.stream()
            .collect(
                groupingBy(t -> t[1], averagingInt(t -> Integer.parseInt(t[2]) <= 60 ? 100 : 0)));
    Map.Entry<String, Double> least =
        Collections.min(shares.entrySet(), Map.Entry.comparingByValue());

    DemoRun run = DemoRun.named("agents", folder, "");

    assertThat(run.out())
        .containsSubsequence(
            "manager to researcher>", "holds " + closed.size() + " closed", "manager to analyst>");
    assertThat(run.answers())
        .containsExactly(
            scripted(
                "%s closes the fewest within an hour: %.1f%%.", least.getKey(), least.getValue()));
    assertSaved("agents", 2, 1);
  }

  @Test
  void should_compute_over_the_retrieved_documents_and_no_others() throws IOException {
    List<String[]> claims =
        Stream.of(1, 2, 3, 4)
            .flatMap(quarter -> rows(SampleData.expenses("Delivery", quarter)).stream())
            .toList();
    Map<String, BigDecimal> totals =
        claims.stream().collect(toMap(c -> c[1], c -> new BigDecimal(c[2]), BigDecimal::add));

    DemoRun run = DemoRun.named("rag", folder, "");

    assertThat(run.answers())
        .containsExactly(
            scripted(
                "%d claims came to %,.2f, most of all for %s.",
                claims.size(), sum(totals), greatest(totals)));
    assertSaved("rag", 1, 1);
  }

  @Test
  void should_run_the_approved_cell_and_not_the_denied_one() throws IOException {
    List<String[]> orders = rows(SampleData.orders());

    DemoRun run = DemoRun.named("approval", folder, "y\nn\n");

    assertThat(run.answers().get(0))
        .isEqualTo(
            scripted("%d orders brought in %,.2f.", orders.size(), sum(revenue(orders, o -> ""))));
    assertThat(run.answers().get(1)).contains("said no");
    assertThat(folder.resolve("approval/orders.csv")).hasContent(SampleData.orders());
    assertSaved("approval", 1, 0);
  }

  @Test
  void should_run_nothing_when_nobody_is_at_the_terminal() throws IOException {
    DemoRun run = DemoRun.named("approval", folder, "");

    assertThat(run.answers()).hasSize(2).allMatch(answer -> answer.contains("said no"));
    Saved.assertNotebook(folder.resolve("approval.ipynb"), 0, 0);
  }

  @Test
  void should_compute_after_a_restart_from_the_dataframe_made_before_it() throws IOException {
    DemoRun.named("resume", folder, "");

    assertThat(revenueIn(folder.resolve("resume/report.csv")))
        .isEqualTo(revenue(rows(SampleData.orders()), order -> order[0].substring(0, 7)));
    assertThat(folder.resolve("resume/orders.csv")).hasContent(SampleData.orders());
    assertSaved("resume", 2, 1);
  }

  @Test
  void should_total_what_the_java_tools_return() throws IOException {
    Map<String, BigDecimal> totals = new HashMap<>();
    for (String team : SampleData.TEAMS) {
      for (int quarter = 1; quarter <= 4; quarter++) {
        rows(SampleData.expenses(team, quarter))
            .forEach(claim -> totals.merge(team, new BigDecimal(claim[2]), BigDecimal::add));
      }
    }

    DemoRun run = DemoRun.named("tools", folder, "");

    String most = greatest(totals);
    assertThat(run.answers())
        .containsExactly(
            scripted("%s claimed the most: %,.2f of %,.2f.", most, totals.get(most), sum(totals)));
    assertSaved("tools", 1, 0);
  }

  private void assertSaved(String demo, int cells, int charts) throws IOException {
    Saved.assertNotebook(folder.resolve(demo + ".ipynb"), cells, charts);
    Saved.assertPage(folder.resolve(demo + ".html"), cells, charts);
  }

  private static BigDecimal sum(Map<String, BigDecimal> values) {
    return values.values().stream().reduce(BigDecimal.ZERO, BigDecimal::add);
  }
}
