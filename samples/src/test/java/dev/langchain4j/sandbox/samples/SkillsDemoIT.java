package dev.langchain4j.sandbox.samples;

import static dev.langchain4j.sandbox.samples.Expected.revenue;
import static dev.langchain4j.sandbox.samples.Expected.rows;
import static dev.langchain4j.sandbox.samples.Expected.scripted;
import static java.math.RoundingMode.HALF_EVEN;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SkillsDemoIT {
  @Test
  void should_answer_each_tenant_with_its_own_skill(@TempDir Path folder) {
    List<String[]> orders = rows(SampleData.orders());
    List<String[]> large = orders.stream().filter(o -> Integer.parseInt(o[2]) >= 6).toList();
    BigDecimal bonus = share(orders, Map.of("North", 3, "South", 2, "East", 2, "West", 1));
    BigDecimal rebate = share(large, Map.of("North", 5, "South", 5, "East", 5, "West", 5));

    DemoRun run = DemoRun.named("skills", folder, "");

    assertThat(run.answers())
        .containsExactly(
            scripted("The bonus is %,.2f.", bonus),
            scripted("The rebate on %d orders is %,.2f.", large.size(), rebate));
    assertThat(run.out()).contains("Skills here: regional-bonus\n", "Skills here: volume-rebate\n");
  }

  private static BigDecimal share(List<String[]> orders, Map<String, Integer> percentByRegion) {
    return revenue(orders, order -> order[1]).entrySet().stream()
        .map(r -> r.getValue().multiply(BigDecimal.valueOf(percentByRegion.get(r.getKey()), 2)))
        .reduce(BigDecimal.ZERO, BigDecimal::add)
        .setScale(2, HALF_EVEN);
  }
}
