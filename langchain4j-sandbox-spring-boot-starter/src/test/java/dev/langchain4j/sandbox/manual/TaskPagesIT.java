package dev.langchain4j.sandbox.manual;

import static dev.langchain4j.sandbox.contract.Prerequisites.require;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.contract.Tiers;
import dev.langchain4j.sandbox.docker.DockerRuntime;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Saves each task page's files as it says, runs its program on Docker, and checks its output. */
@Tag(Tiers.EXTENDED)
class TaskPagesIT {
  /** Logback would write to the standard output, where the manual's logger does not. */
  private static final String CLASS_PATH =
      Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
          .filter(entry -> !entry.contains("logback"))
          .collect(joining(File.pathSeparator, "src/main/java" + File.pathSeparator, ""));

  @TempDir Path project;

  @BeforeAll
  static void requireAnEngineWithGvisor() {
    try {
      SandboxRegistry.on(DockerRuntime.builder().ociRuntime("runsc").build()).close();
    } catch (SandboxException e) {
      require(
          e.reason() != SandboxException.Reason.UNAVAILABLE
              && !e.getMessage().contains("has no OCI runtime"),
          e.getMessage());
      throw e;
    }
  }

  @ParameterizedTest
  @CsvSource({
    "files.md, ChatWithFiles, 1",
    "queries.md, AnalyseQuery, 1",
    "own-code.md, OwnCode, 1",
    "tenants.md, Tenants, 1",
    "production.md, Production, 2"
  })
  void should_print_what_the_page_shows(String name, String mainClass, int runs) throws Exception {
    Page page = Page.named(name);
    compile(List.of(Page.named("getting-started.md"), page));

    StringBuilder printed = new StringBuilder();
    for (int i = 0; i < runs; i++) {
      printed.append(run(mainClass));
    }

    assertThat(printed.toString().strip()).matches(shownOutput(page));
  }

  private void compile(List<Page> pages) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("-proc:none"));
    for (Page page : pages) {
      for (Page.Block block : page.blocks()) {
        if (block.file().isPresent()) {
          Path file = project.resolve(block.file().get());
          Files.createDirectories(file.getParent());
          Files.writeString(file, block.code() + "\n");
          if (block.language().equals("java")) {
            arguments.add(file.toString());
          }
        }
      }
    }
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, arguments.toArray(String[]::new)))
        .isZero();
  }

  private String run(String mainClass) throws Exception {
    Path out = project.resolve("out.txt");
    Path err = project.resolve("err.txt");
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process program =
        new ProcessBuilder(
                java,
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx256m",
                "-cp",
                CLASS_PATH,
                mainClass)
            .directory(project.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile())
            .start();
    try {
      assertThat(program.waitFor(3, MINUTES)).as("the program ended").isTrue();
    } finally {
      program.destroyForcibly();
    }
    assertThat(program.exitValue()).as(Files.readString(err)).isZero();
    return Files.readString(out);
  }

  /** The first text block that is not a file. An ellipsis in it stands for a part of one line. */
  private static String shownOutput(Page page) {
    String shown =
        page.blocks().stream()
            .filter(block -> block.language().equals("text") && block.file().isEmpty())
            .findFirst()
            .orElseThrow()
            .code();
    return Stream.of(shown.split("…", -1)).map(Pattern::quote).collect(joining(".+"));
  }
}
