package dev.langchain4j.sandbox.stored;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Drives two registries on one store from many threads, through restarts, crashes and store faults,
 * against a model. What was acknowledged is there or its loss is announced, what was deleted never
 * returns, and no answer is stale. {@code -Dseed} and {@code -Doperations} make a longer run.
 */
class StoredStateModelTest {
  @Test
  @Timeout(
      value = 4,
      unit = TimeUnit.HOURS) // For a long run. The workload itself fails on a stall.
  void should_lose_nothing_unannounced_and_bring_nothing_deleted_back() throws Throwable {
    long operations = Long.getLong("operations", 4000);

    Map<String, LongAdder> counts =
        new Workload(FaultyStore.inMemory())
            .run(Long.getLong("seed", 1), operations, (int) Math.min(operations / 8, 5000));

    System.out.println(counts);
    assertThat(counts)
        .containsKeys("upload", "set", "remove", "read", "reset", "delete", "fork", "evict")
        .containsKeys("interrupt", "RESTART", "CRASH", "STORE_AWAY", "DISK_FULL", "ONE_CUT_OFF")
        .containsKeys("delete by metadata", "announced loss", "warned cell");
    assertThat(counts.get("checked cell").sum()).isGreaterThan(operations / 5);
  }
}
