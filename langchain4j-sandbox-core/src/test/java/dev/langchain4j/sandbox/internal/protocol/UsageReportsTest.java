package dev.langchain4j.sandbox.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.langchain4j.sandbox.IdleCpuAction;
import dev.langchain4j.sandbox.Usage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UsageReportsTest {
  private final Outbox outbox = new Outbox();
  private final UsageReports reports = new UsageReports(outbox, new CompletableFuture<>());

  @ParameterizedTest
  @ValueSource(strings = {"1", "-1", "null", "'900'", "900.5", "99999999999999999999", "[]"})
  void should_keep_the_totals_when_a_report_is_lower_or_is_nonsense(String figure)
      throws IOException {
    reports.receive(totals("", "500"));

    reports.receive(totals("", figure));

    assertThat(reports.totals()).isEqualTo(Usage.of(Duration.ofNanos(500), 500L));
  }

  @Test
  void should_pass_over_a_report_from_the_warm_pool_that_arrives_late() throws IOException {
    reports.receive(totals("", "500"));

    reports.restart();
    reports.receive(totals("", "600"));
    reports.receive(totals(outbox.nextFrame().id(), "7"));

    assertThat(reports.totals()).isEqualTo(Usage.of(Duration.ofNanos(7), 7L));
  }

  @Test
  void should_pass_on_an_action_once_between_two_cells() throws IOException {
    List<IdleCpuAction> heard = new ArrayList<>();
    reports.onIdleCpuExceeded(heard::add);

    reports.receive(frame("{'idleCpu':'paused'}"));
    reports.receive(frame("{'idleCpu':'paused'}"));
    reports.cellEnded(frame("{}"));
    reports.receive(frame("{'idleCpu':'paused'}"));

    assertThat(heard).containsExactly(IdleCpuAction.PAUSED, IdleCpuAction.PAUSED);
  }

  @Test
  @Timeout(30)
  void should_ask_for_final_totals_once_and_only_where_there_are_any() throws IOException {
    reports.awaitLast();
    assertThat(outbox.nextFrame()).isNull();

    reports.receive(totals("", "500"));
    reports.awaitLast();
    reports.awaitLast();

    assertThat(outbox.nextFrame().type()).isEqualTo("usage");
    assertThat(outbox.nextFrame()).isNull();
  }

  private static Frame totals(String id, String figure) throws IOException {
    return frame(
        "{'id':'%s','totals':{'cpuNanos':%s,'peakBytes':%s}}".formatted(id, figure, figure));
  }

  private static Frame frame(String header) throws IOException {
    return new Frame(new ObjectMapper().readTree(header.replace('\'', '"').getBytes(UTF_8)));
  }
}
