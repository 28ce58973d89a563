package dev.langchain4j.sandbox.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UserIdsTest {
  private static final String REFUSED = ".containers[0].runAsUser: Invalid value: 1234567890: ";

  private final UserIds ids = new UserIds();

  @Test
  void should_take_the_namespaces_range_when_several_constraints_name_one() {
    String refusal =
        "provider restricted-v3: %smust be in the ranges: [1000, 65534], provider restricted-v2: %smust be in the ranges: [1000700000, 1000709999]"
            .formatted(REFUSED, REFUSED);

    assertThat(ids.adoptRangeIn(refusal)).isTrue();

    assertThat(LongStream.generate(ids::next).limit(100).distinct())
        .hasSizeGreaterThan(90)
        .allSatisfy(id -> assertThat(id).isBetween(1_000_700_000L, 1_000_709_999L));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "must be: 1000",
        "must be in the ranges: [0, 65535]",
        "must be in the ranges: [5000, 5009]",
        "must be in the ranges: [9000, 10]"
      })
  void should_keep_its_own_range_if_the_named_one_has_root_or_few_ids(String rule) {
    assertThat(ids.adoptRangeIn(REFUSED + rule)).isFalse();

    assertThat(ids.next()).isGreaterThanOrEqualTo(1_100_000_000L);
  }
}
