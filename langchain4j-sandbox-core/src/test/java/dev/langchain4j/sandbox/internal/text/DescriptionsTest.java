package dev.langchain4j.sandbox.internal.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.NetworkPolicy;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.Capabilities;
import java.net.URI;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DescriptionsTest {
  private static final SandboxSpec SPEC = SandboxSpec.builder().build();

  private static String describe(String tool, Capabilities.Builder capabilities, boolean images) {
    return Descriptions.of(
            tool,
            new Descriptions.Context(
                SPEC, capabilities.build(), false, false, images, tool, "", List.of()))
        .text();
  }

  private static List<String> names(String form, int count) {
    return IntStream.range(0, count).mapToObj(form::formatted).toList();
  }

  @Test
  void should_name_what_the_sandbox_has_by_its_purpose() {
    Capabilities.Builder capabilities =
        Capabilities.builder("Any")
            .packages(List.of("pypdf", "graphviz", "acme-rates"))
            .programs(Set.of("unzip"));

    assertThat(describe("run_python", capabilities, false))
        .endsWith("Installed: acme-rates. Read PDF: pypdf.");
    assertThat(describe("run_shell", capabilities, false))
        .contains("a cd lasts")
        .endsWith("Archives: unzip.");
    assertThat(describe("run_shell", capabilities.programs(Set.of("soffice")), false))
        .contains("--convert-to pdf", "formulas calculated")
        .doesNotContain("pdftoppm");
  }

  @Test
  void should_say_in_the_main_tool_how_to_hand_over_a_file() {
    String link = "[name](sandbox:/mnt/data/name)";

    assertThat(Descriptions.PYTHON).contains(link);
    assertThat(describe("run_python", Capabilities.builder("Any"), false)).containsOnlyOnce(link);
    assertThat(describe("run_shell", Capabilities.builder("Any"), false)).containsOnlyOnce(link);
  }

  @Test
  void should_say_whether_the_model_sees_pictures() {
    Capabilities.Builder capabilities = Capabilities.builder("Any");

    assertThat(describe("run_python", capabilities, false)).contains("You cannot see pictures");
    assertThat(describe("run_python", capabilities, true)).contains("You see the pictures");
  }

  @Test
  void should_keep_the_limit_and_lose_nothing_in_any_configuration() {
    Random random = new Random(1024);
    for (int i = 0; i < 300; i++) {
      List<String> hosts = names("host%d.example.com", 1 + random.nextInt(25));
      List<String> added = names("acme-%d", random.nextInt(30));
      List<String> functions =
          names("tools.f%d(id: str)\n  Finds it.", random.nextInt(3) * random.nextInt(30));
      String instructions = "Be brief. ".repeat(random.nextInt(150)).strip();
      Capabilities capabilities =
          Capabilities.builder("Any")
              .packages(
                  Stream.concat(
                          added.stream(),
                          Purpose.DESCRIBED.stream().flatMap(p -> p.packages().stream()))
                      .toList())
              .programs(
                  Purpose.DESCRIBED.stream()
                      .flatMap(p -> p.programs().stream())
                      .collect(Collectors.toSet()))
              .build();
      SandboxSpec spec =
          SandboxSpec.builder()
              .network(NetworkPolicy.allow(hosts.toArray(String[]::new)))
              .packageIndex(URI.create("https://index.example.com/simple"))
              .build();
      Descriptions.Context context =
          new Descriptions.Context(
              spec,
              capabilities,
              random.nextBoolean(),
              random.nextBoolean(),
              random.nextBoolean(),
              "run_python",
              instructions,
              functions);

      for (String tool : List.of("run_python", "run_shell", "run_javascript")) {
        ToolDescription description = Descriptions.of(tool, context);
        String all = description.text() + " " + description.overflow();

        assertThat(description.text()).hasSizeLessThanOrEqualTo(1024).startsWith("Use this");
        assertThat(description.text().endsWith("More in the parameter's description."))
            .isEqualTo(!description.overflow().isEmpty());
        assertThat(all).contains(hosts).contains(instructions, "pip install");
        if (tool.equals("run_python")) {
          assertThat(all)
              .contains(String.join("\n", functions), String.join(", ", added), "pytest");
          assertThat(description.text().contains("tools.name(")).isEqualTo(!functions.isEmpty());
        }
      }
    }
  }
}
