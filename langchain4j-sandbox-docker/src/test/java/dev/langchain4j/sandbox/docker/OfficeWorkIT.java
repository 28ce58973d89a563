package dev.langchain4j.sandbox.docker;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.service.tool.ToolProviderRequest;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What the default image and the office image can do under the lock-down. */
class OfficeWorkIT {
  private static SandboxRegistry registry(DockerRuntime.Builder runtime) {
    return TestEngine.registry(runtime, TestEngine.uniqueName());
  }

  private static Map<String, String> descriptions(SandboxRegistry sandboxes) {
    ToolProviderRequest request =
        ToolProviderRequest.builder()
            .invocationContext(contextOf("a"))
            .userMessage(UserMessage.from("hi"))
            .build();
    return CodeInterpreter.of(sandboxes)
        .toolProvider()
        .provideTools(request)
        .tools()
        .keySet()
        .stream()
        .collect(Collectors.toMap(ToolSpecification::name, ToolSpecification::description));
  }

  @Test
  void should_do_office_work_in_the_default_image_and_say_so() throws IOException {
    try (SandboxRegistry sandboxes = registry(TestEngine.runtime());
        Sandbox sandbox = sandboxes.open();
        InputStream work = getClass().getResourceAsStream("office_work.py")) {
      assertThat(sandbox.run(new String(work.readAllBytes(), UTF_8)).orThrow().stderr()).isEmpty();

      assertThat(descriptions(sandboxes).get("run_python"))
          .contains(
              "Word: python-docx", "Read PDF: pdfplumber, pypdf, pypdfium2", "OCR: pytesseract")
          .doesNotContain("Installed:", "soffice")
          .endsWith("Code: pytest.");
      assertThat(descriptions(sandboxes).get("run_shell"))
          .contains("Archives: unzip, zip, 7z, tar");
    }
  }

  @Test
  void should_keep_the_default_image_within_its_size() {
    String tag = SandboxImage.standard().tag();
    TestEngine.shell(TestEngine.runtime(), "true");

    assertThat(TestEngine.call(c -> c.inspectImageCmd(tag).exec()).getSize())
        .isLessThanOrEqualTo(2_600_000_000L);
  }

  @Test
  void should_hold_nothing_under_the_agpl() {
    String licences =
        TestEngine.shell(
            TestEngine.runtime().image(SandboxImage.office()),
            """
            grep -hE '^(License(-Expression)?:|Classifier: License)' /usr/share/doc/*/copyright \
              /opt/venv/lib/*/site-packages/*.dist-info/METADATA | sort -u
            """);

    assertThat(licences).contains("GPL-2", "MIT").doesNotContainIgnoringCase("AGPL", "Affero");
  }

  @Test
  void should_convert_and_recalculate_in_the_office_image() {
    convertAndRecalculate("runc");
  }

  @Test
  @Tag(Tiers.EXTENDED)
  void should_convert_and_recalculate_in_the_office_image_under_gvisor() {
    convertAndRecalculate("runsc");
  }

  private static void convertAndRecalculate(String ociRuntime) {
    TestEngine.needOciRuntime(ociRuntime);
    try (SandboxRegistry sandboxes =
            registry(TestEngine.runtime().image(SandboxImage.office()).ociRuntime(ociRuntime));
        Sandbox sandbox = sandboxes.open()) {
      sandbox
          .run(
              """
              import xlsxwriter
              with xlsxwriter.Workbook('sums.xlsx') as book:
                  book.add_worksheet().write_column(0, 0, [2, 40, '=SUM(A1:A2)'])
              """)
          .orThrow();
      for (String step :
          List.of(
              "echo '# Żółć' | pandoc -o letter.docx && echo Harvest | pandoc -o deck.pptx",
              "soffice --headless --convert-to pdf letter.docx",
              "soffice --headless --convert-to pdf deck.pptx",
              "soffice --headless --convert-to xlsx --outdir done sums.xlsx",
              "pdftoppm -r 30 -png deck.pdf page")) {
        sandbox.run(Cell.shell(step)).orThrow();
      }
      String converted =
          sandbox
              .run(Cell.shell("pdftotext letter.pdf - && pdftotext deck.pdf - && file page-1.png"))
              .orThrow()
              .stdout();

      assertThat(converted).contains("Żółć", "Harvest", "PNG image");
      assertThat(
              sandbox
                  .run(
                      "import openpyxl\nopenpyxl.load_workbook('done/sums.xlsx', data_only=True).active['A3'].value")
                  .value())
          .contains("42");
      assertThat(descriptions(sandboxes).get("run_shell"))
          .contains(
              "pandoc",
              "soffice --headless --convert-to pdf",
              "formulas calculated",
              "page images");
    }
  }

  @Test
  void should_mark_a_file_that_a_timeout_cut_short() {
    try (SandboxRegistry sandboxes = registry(TestEngine.runtime());
        Sandbox sandbox = sandboxes.open()) {
      assertThat(sandbox.run(Cell.shell("echo a >whole.csv")).text())
          .contains("[new file: whole.csv, 2 B]");
      assertThat(
              sandbox
                  .run(
                      Cell.shell("{ echo a; sleep 600; } >part.csv")
                          .withTimeout(Duration.ofSeconds(1)))
                  .text())
          .contains("[new file: part.csv, 2 B; it may be incomplete");
    }
  }
}
