package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.SampleCode.skill;
import static dev.langchain4j.sandbox.contract.SampleCode.write;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.entry;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a spec's builder makes of packages, skills and data sets. */
class ApplicationCodeTest {
  @TempDir Path folder;

  private static void assertRefused(Consumer<SandboxSpec.Builder> settings, String... words) {
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> {
              SandboxSpec.Builder builder = SandboxSpec.builder();
              settings.accept(builder);
              builder.build();
            })
        .withMessageContainingAll(words);
  }

  private Path sparse(String path, long bytes) throws IOException {
    Path parent = write(folder.resolve(path), "");
    try (RandomAccessFile file = new RandomAccessFile(folder.resolve(path).toFile(), "rw")) {
      file.setLength(bytes);
    }
    return parent;
  }

  @Test
  void should_find_the_same_files_in_a_folder_and_in_a_jar() throws IOException {
    Path jar = folder.resolve("my application.jar");
    try (FileSystem zip = FileSystems.newFileSystem(jar, Map.of("create", true))) {
      writeApplication(zip.getPath("/"));
    }
    writeApplication(folder.resolve("classes"));
    URL classes = folder.resolve("classes").toUri().toURL();

    try (FileSystem zip = FileSystems.newFileSystem(jar);
        URLClassLoader packed = new URLClassLoader(new URL[] {jar.toUri().toURL()}, null);
        URLClassLoader unpacked = new URLClassLoader(new URL[] {classes}, null)) {
      SandboxSpec fromPaths =
          SandboxSpec.builder()
              .pythonPackage(zip.getPath("lib/acme"))
              .pythonPackage(zip.getPath("lib/units.py"))
              .skills(zip.getPath("skills"))
              .build();

      assertThat(fromClassPath(packed)).isEqualTo(fromClassPath(packed)).isNotEqualTo(fromPaths);
      assertThat(new SandboxSpec[] {fromPaths, fromClassPath(packed), fromClassPath(unpacked)})
          .extracting(SandboxSpec::applicationCode)
          .allSatisfy(
              code -> {
                assertThat(code.pythonPackages()).containsExactly("acme", "units");
                assertThat(code.skills()).containsExactly(entry("price", "Prices."));
                assertThat(code.files())
                    .containsOnlyKeys(
                        "python/acme/__init__.py",
                        "python/units.py",
                        "skills/price/SKILL.md",
                        "skills/price/scripts/run.py");
                assertThat(code.files().get("python/units.py").get())
                    .asString(UTF_8)
                    .isEqualTo("A = 1");
              });
    }
  }

  private static void writeApplication(Path root) {
    write(root.resolve("lib/acme/__init__.py"), "");
    write(root.resolve("lib/acme/.env"), "SECRET=1");
    write(root.resolve("lib/acme/__pycache__/old.pyc"), "");
    write(root.resolve("lib/acme_other/__init__.py"), "");
    write(root.resolve("lib/units.py"), "A = 1");
    write(root.resolve("skills/README.md"), "Not a skill");
    write(root.resolve("skills/.git/config"), "");
    skill(root.resolve("skills"), "price", "Prices.", "");
  }

  private static SandboxSpec fromClassPath(ClassLoader loader) {
    return SandboxSpec.builder()
        .pythonPackage(loader.getResource("lib/acme/"))
        .pythonPackage(loader.getResource("lib/units.py"))
        .skills(loader.getResource("skills"))
        .build();
  }

  @Test
  void should_read_front_matter_as_yaml_from_one_skills_own_folder() {
    String text =
        """
        \uFEFF---
        # A comment
        license: MIT
        name: "2026"
        description: >
          Two lines: folded
          into one.
        metadata: {version: 1.0}
        ---
        description: not this
        ---
        """;
    Path skill = write(folder.resolve("2026/SKILL.md"), text.replace("\n", "\r\n"));

    ApplicationCode code =
        SandboxSpec.builder().skills(skill).skills(skill).build().applicationCode();

    assertThat(code.skills()).containsExactly(entry("2026", "Two lines: folded into one."));
    assertThat(code.files()).containsOnlyKeys("skills/2026/SKILL.md");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                                                 | 1 | must start with a line of ---
          ---;name: tax;description: d                       | 1 | no closing line
          ---;---                                            | 2 | must have the fields
          ---;- tax;---                                      | 2 | must have the fields
          ---;name: tax;---                                  | 1 | needs a description
          ---;name: tax;description: null;---                | 3 | needs a description
          ---;name: tax;description: [a, b];---              | 3 | needs a description
          ---;name: tax;description: LONG;---                | 3 | 1 to 1024 characters
          ---;description: d;name: Tax;---                   | 3 | only lowercase
          ---;description: d;name: t--x;---                  | 3 | single inner hyphens
          ---;name: vat;description: d;---                   | 2 | the same as its folder's
          ---;name: tax;description: d;name: tax;---         | 4 | a second
          ---;name: tax;;description: Use when: asked;---    | 4 | needs quotes
          ---;name: tax;description: BELL;---                | 3 | control character
          ---;name: tax;description: !!java.io.File [a];---  | 3 | tag
          """)
  void should_name_the_file_and_line_of_a_malformed_skill(String lines, int line, String problem) {
    Path file = folder.resolve("tax/SKILL.md");
    write(file, lines.replace(';', '\n').replace("LONG", "x".repeat(1025)).replace("BELL", "\007"));

    assertRefused(spec -> spec.skills(folder), file + ":" + line + ": ", problem);
  }

  @Test
  void should_refuse_what_is_no_package_or_skill() throws IOException {
    Path misnamed = write(folder.resolve("misnamed/tax/skill.txt"), "").getParent();
    Path dashed = write(folder.resolve("acme-helpers/setup.py"), "");
    Path empty = Files.createDirectory(folder.resolve("empty"));

    assertRefused(spec -> spec.skills(misnamed), "tax/SKILL.md is missing");
    assertRefused(spec -> spec.skills(empty), "has no skills");
    assertRefused(spec -> spec.skills(folder.resolve("absent")), "There is no file", "absent");
    assertRefused(spec -> spec.skills(getClass().getResource("absent")), "class path has nothing");
    assertRefused(spec -> spec.pythonPackage(empty), "neither a .py file nor");
    assertRefused(spec -> spec.pythonPackage(dashed), "cannot import", "acme-helpers");
  }

  @Test
  void should_refuse_two_of_one_name_and_a_link_to_another_tenants() throws IOException {
    Path north = skill(folder.resolve("north"), "tax", "North's.", "");
    Path south = skill(folder.resolve("south"), "tax", "South's.", "");
    assertRefused(spec -> spec.skills(north).skills(south), "Both", "north", "south", "tax");

    Files.createSymbolicLink(north.resolve("tax/more"), south);
    assertRefused(spec -> spec.skills(north), "more is a link that leads out");
  }

  @Test
  void should_hold_the_bounds() throws IOException {
    Path huge = sparse("huge/model.py", (16 << 20) + 1);
    assertRefused(spec -> spec.pythonPackage(huge), "model.py is over the 16");

    SandboxSpec.Builder full = SandboxSpec.builder();
    for (int i = 0; i < 4; i++) {
      full.pythonPackage(sparse("large" + i + "/model.py", 16 << 20));
    }
    Path more = write(folder.resolve("more/a.py"), "1");
    ApplicationCode code = full.build().applicationCode();
    assertRefused(spec -> spec.applicationCode(code).pythonPackage(more), "5000 files and 64");
    assertRefused(spec -> spec.applicationCode(code).memoryBytes(1L << 30), "Raise memoryBytes");

    for (int i = 0; i < 101; i++) {
      skill(folder.resolve("skills"), "skill-" + i, "One of many.", "");
    }
    assertRefused(spec -> spec.skills(folder.resolve("skills")), "number of skills", "100");
  }

  @ParameterizedTest
  @CsvSource({"data", "/", "/data/", "/data/../etc", "/workspace/a", "/mnt/data", "/tmp/a", "/usr"})
  void should_refuse_to_mount_a_data_set_at(String target) {
    assertRefused(spec -> spec.mountReadOnly(folder, target, "Prices."), "such as /data/prices");
  }

  @Test
  void should_replace_a_data_set_at_the_same_target_and_refuse_one_inside_another() {
    SandboxSpec common = SandboxSpec.builder().mountReadOnly(folder, "/data", "All.").build();

    SandboxSpec own =
        common.toBuilder().mountReadOnly(folder.resolve("a"), "/data", "Own.").build();

    assertThat(own.dataSets()).extracting(DataSet::source).containsExactly(folder.resolve("a"));
    assertThat(own).isNotEqualTo(common);
    assertRefused(
        spec -> spec.mountReadOnly(folder, "/data", "All.").mountReadOnly(folder, "/data/a", "A."),
        "cannot be mounted in another");
  }
}
