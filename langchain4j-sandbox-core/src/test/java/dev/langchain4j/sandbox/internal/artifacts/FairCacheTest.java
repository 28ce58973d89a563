package dev.langchain4j.sandbox.internal.artifacts;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.InstantSource;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FairCacheTest {
  private final FairCache<Integer> cache =
      new FairCache<>(1_000_000, new Quota(50, Long.MAX_VALUE), InstantSource.system());

  private void put(String owner, int count, long size) {
    IntStream.range(0, count).forEach(i -> cache.put(owner, "n" + i, i, size));
  }

  @Test
  void should_let_a_flood_push_out_only_its_own_values() {
    put("ann", 3, 100_000);
    put("bob", 100, 200_000);
    put("cy", 1, 100_000);

    assertThat(cache.values("ann")).containsExactly(0, 1, 2);
    assertThat(cache.values("bob")).containsExactly(98, 99);
    assertThat(cache.values("cy")).containsExactly(0);
  }

  @Test
  void should_bound_empty_values_too_and_free_what_was_removed() {
    put("ann", 100, 0);
    assertThat(cache.values("ann")).hasSize(50).endsWith(99);

    cache.removeAll("ann");
    put("bob", 2, 498_000);
    assertThat(cache.values("bob")).hasSize(2);
  }
}
