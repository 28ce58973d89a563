package dev.langchain4j.sandbox.agentcore;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.contract.Tiers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The account's 30 calls a second. */
@Tag(Tiers.EXTENDED)
class QuotaIT extends ServiceFixture {
  private static final Cell SILENT = Cell.shell("sleep 600").withTimeout(Duration.ofMinutes(5));

  @Test
  void should_use_half_of_the_quota_at_most_for_32_silent_cells() {
    List<Sandbox> all = Stream.generate(() -> sandboxes.get(newConversation())).limit(32).toList();
    all.forEach(each -> each.run(Cell.shell("true")).orThrow());
    List<CompletableFuture<Execution>> cells =
        all.stream().map(each -> inBackground(() -> each.run(SILENT))).toList();
    timeOfNextCalls(64); // Sending the cells is not put off.

    // A slow machine only makes this longer.
    assertThat(timeOfNextCalls(60)).isGreaterThan(Duration.ofSeconds(60 / 15));

    assertThat(cells).noneMatch(CompletableFuture::isDone);
    all.stream()
        .map(each -> inBackground(each::interrupt))
        .toList()
        .forEach(CompletableFuture::join);
    assertThat(cells).allMatch(cell -> cell.join().status() == Execution.Status.INTERRUPTED);
  }

  private static Duration timeOfNextCalls(int count) {
    AtomicInteger calls = new AtomicInteger();
    long began = System.nanoTime();
    service().beforeRequest = request -> calls.incrementAndGet();
    await().atMost(Duration.ofMinutes(1)).until(() -> calls.get() >= count);
    return Duration.ofNanos(System.nanoTime() - began);
  }
}
