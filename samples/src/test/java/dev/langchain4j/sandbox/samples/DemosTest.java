package dev.langchain4j.sandbox.samples;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DemosTest {
  @ParameterizedTest
  @CsvSource({
    "dance, There is no demo dance",
    "--colour, There is no option --colour",
    "--file, --file needs a value",
    "--file absent.csv, There is no file absent.csv",
    "--question why, --question needs a --file",
    "--runtime none, --runtime is docker or namespaces"
  })
  void should_name_what_is_wrong_with_the_command_line(String line, String message) {
    DemoRun run = DemoRun.of(Map.of(), List.of(line.split(" ")));

    assertThat(run.status()).isEqualTo(Demos.USAGE);
    assertThat(run.err()).contains(message, "scripts/demo --help");
  }
}
