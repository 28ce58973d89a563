package dev.langchain4j.sandbox.samples;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Random;

/** Made-up CSV files, the same on every run. */
final class SampleData {
  private static final LocalDate NEW_YEAR = LocalDate.of(2026, 1, 1);
  private static final List<String> REGIONS = List.of("North", "South", "East", "West");
  static final List<String> TEAMS = List.of("Billing", "Delivery", "Returns");

  private SampleData() {}

  /** Half a year of a shop's orders. */
  static String orders() {
    Random random = new Random(1);
    StringBuilder csv = new StringBuilder("date,region,quantity,unit_price\n");
    for (int day = 0; day < 181; day++) {
      for (int left = 5 + random.nextInt(6 + day / 20); left > 0; left--) {
        row(
            csv,
            NEW_YEAR.plusDays(day).toString(),
            REGIONS.get(random.nextInt(REGIONS.size())),
            Integer.toString(1 + random.nextInt(8)),
            BigDecimal.valueOf(499 + random.nextInt(9500), 2).toString());
      }
    }
    return csv.toString();
  }

  /** A help desk's tickets. Those that are still open have no time. */
  static String tickets() {
    Random random = new Random(2);
    StringBuilder csv = new StringBuilder("ticket,team,minutes_to_close\n");
    for (int ticket = 1; ticket <= 900; ticket++) {
      int team = random.nextInt(TEAMS.size());
      int minutes = 10 + random.nextInt(20) * random.nextInt(20 + 12 * team);
      boolean open = random.nextInt(15) == 0;
      row(csv, "T-" + ticket, TEAMS.get(team), open ? "" : Integer.toString(minutes));
    }
    return csv.toString();
  }

  /** One team's expense claims in a quarter. */
  static String expenses(String team, int quarter) {
    Random random = new Random(10L * TEAMS.indexOf(team) + quarter);
    List<String> categories = List.of("Travel", "Software", "Training");
    StringBuilder csv = new StringBuilder("quarter,category,amount\n");
    for (int claim = 0; claim < 60; claim++) {
      String amount = BigDecimal.valueOf(500 + random.nextInt(90_000), 2).toString();
      row(csv, "Q" + quarter, categories.get(random.nextInt(categories.size())), amount);
    }
    return csv.toString();
  }

  private static void row(StringBuilder csv, String... fields) {
    csv.append(String.join(",", fields)).append('\n');
  }
}
