package dev.langchain4j.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class OutputTableTest {
  private static OutputTable parse(String json) {
    return OutputTable.parse(json.replace('\'', '"').getBytes(UTF_8)).orElseThrow();
  }

  @Test
  void should_tell_an_infinity_from_a_missing_value_and_count_the_columns_left_out() {
    OutputTable table =
        parse(
            "{'columns': ['a', 'b', 'c'], 'rows': [[{'infinity': 1}, {'infinity': -1}, null]],"
                + " 'formattedRows': [['inf', '-inf', 'NaN']], 'totalColumns': 300}");

    assertThat(table.rows().get(0))
        .containsExactly(Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, null);
    assertThat(table.formattedRows()).containsExactly(List.of("inf", "-inf", "NaN"));
    assertThat(table.totalColumns()).isEqualTo(300);
  }

  @Test
  void should_read_a_table_that_the_release_stored() {
    OutputTable table = parse("{'columns': ['a', 'b'], 'rows': [[1.5, null]], 'totalRows': 7}");

    assertThat(table.formattedRows()).containsExactly(List.of("1.5", ""));
    assertThat(table.totalColumns()).isEqualTo(2);
  }

  @Test
  void should_keep_its_shape_whatever_the_sandbox_sent() {
    OutputTable table =
        parse(
            "{'columns': ['a'], 'rows': [[1], [2]], 'formattedRows': [['x', 'y'], 7, ['z']],"
                + " 'totalColumns': -1}");

    assertThat(table.formattedRows()).containsExactly(List.of("x"), List.of(""));
    assertThat(table.totalColumns()).isEqualTo(1);
  }
}
