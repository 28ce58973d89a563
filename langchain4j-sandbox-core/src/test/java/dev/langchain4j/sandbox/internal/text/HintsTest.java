package dev.langchain4j.sandbox.internal.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Outcome;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HintsTest {
  private final Capabilities capabilities =
      Capabilities.builder("Any")
          .isolated(true)
          .packages(List.of("pandas", "pypdf", "reportlab", "pytesseract"))
          .programs(Set.of("pdftotext"))
          .build();

  private String hints(Outcome.Builder outcome, String output) {
    return String.join(
        "\n",
        Hints.of(
            outcome.build(),
            List.of(Output.of(Output.Kind.STDERR, output)),
            Language.PYTHON,
            false,
            SandboxSpec.builder()
                .mountReadOnly(Path.of("prices"), "/data/prices", "Prices")
                .build(),
            capabilities));
  }

  private String afterImporting(String name) {
    return hints(Outcome.builder(Execution.Status.ERROR).missingPackage(name), "");
  }

  private String afterPrinting(String output) {
    return hints(Outcome.builder(Execution.Status.ERROR), output);
  }

  @Test
  void should_name_only_what_is_there_for_the_same_job() {
    assertThat(afterImporting("PyMuPDF"))
        .endsWith("Read PDF: pypdf, the program pdftotext")
        .doesNotContain("pandas");
    assertThat(afterPrinting("ERROR: No matching distribution found for weasyprint"))
        .endsWith("Write PDF: reportlab (finds Unicode fonts itself)");
  }

  @Test
  void should_not_recommend_a_package_whose_program_is_missing() {
    assertThat(afterImporting("easyocr")).contains("pip list").doesNotContain("pytesseract");
  }

  @Test
  void should_say_that_a_package_needs_no_install() {
    assertThat(afterPrinting("No matching distribution found for pandas"))
        .endsWith("pandas is installed already");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "bash: line 1: pdflatex: command not found",
        "sh: 1: pdflatex: not found",
        "pdflatex not found. Please select a different --pdf-engine",
        "[2 library frames, ending in subprocess.py]\nNo such file or directory: 'pdflatex'"
      })
  void should_name_the_nearest_to_a_missing_program(String output) {
    assertThat(afterPrinting(output))
        .isEqualTo(
            "The program pdflatex is not installed. Use what is here. Write PDF: reportlab (finds Unicode fonts itself)");
  }

  @Test
  void should_name_the_workspace_after_a_write_to_a_data_set_but_not_after_a_read() {
    assertThat(afterPrinting("Read-only file system: '/data/prices/new.csv'"))
        .startsWith("Files belong in /workspace");
    assertThat(afterPrinting("No such file or directory: '/data/other/a.csv'"))
        .startsWith("Files belong in /workspace");
    assertThat(afterPrinting("No such file or directory: '/data/prices/a.csv'")).isEmpty();
    assertThat(afterPrinting("Permission denied: '/data/prices/a.csv'")).isEmpty();
  }

  @Test
  void should_not_take_a_missing_file_or_record_for_a_program() {
    assertThat(afterPrinting("No such file or directory: 'convert'")).isEmpty();
    assertThat(afterPrinting("invoice-7: not found")).isEmpty();
    assertThat(afterPrinting("pandas: not found")).isEmpty();
  }
}
