package dev.langchain4j.sandbox.samples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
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
    "web --port 70000, --port is a number up to 65535",
    "rag --file pom.xml, --file is only for the chat demo",
    "--runtime none, --runtime is docker or namespaces"
  })
  void should_name_what_is_wrong_with_the_command_line(String line, String message) {
    DemoRun run = DemoRun.of(Map.of(), List.of(line.split(" ")));

    assertThat(run.status()).isEqualTo(Demos.USAGE);
    assertThat(run.err()).contains(message, "scripts/demo --help");
  }

  @Test
  void should_list_every_demo_in_the_help() throws IOException {
    String script = Files.readString(Path.of("../scripts/demo"));

    assertThat(Demos.DEMOS.keySet())
        .allSatisfy(name -> assertThat(script).contains("#   " + name + " "));
  }
}
