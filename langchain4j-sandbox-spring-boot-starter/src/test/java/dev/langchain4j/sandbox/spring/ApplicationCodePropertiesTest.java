package dev.langchain4j.sandbox.spring;

import static dev.langchain4j.sandbox.contract.SampleCode.skill;
import static dev.langchain4j.sandbox.contract.SampleCode.write;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.ApplicationCode;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import java.io.IOException;
import java.net.URL;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.loader.launch.LaunchedClassLoader;
import org.springframework.boot.loader.net.protocol.Handlers;
import org.springframework.boot.loader.net.protocol.jar.JarUrl;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class ApplicationCodePropertiesTest {
  @TempDir Path folder;

  private static ApplicationContextRunner with(String... properties) {
    return new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(SandboxAutoConfiguration.class))
        .withBean(FakeRuntime.class, FakeRuntime::create)
        .withPropertyValues(
            Stream.of(properties).map("langchain4j.sandbox.spec."::concat).toArray(String[]::new));
  }

  @Test
  void should_take_packages_skills_and_data_sets_from_properties() {
    Path acme = write(folder.resolve("acme/__init__.py"), "");
    Path skills = skill(folder.resolve("my skills"), "tax", "Taxes.", "");

    with(
            "python-packages=file:" + acme,
            "skills=" + skills,
            "mounts[0].source=/srv/prices",
            "mounts[0].target=/data",
            "mounts[0].description=Prices, in euros")
        .run(
            context ->
                assertThat(context)
                    .getBean(SandboxSpec.class)
                    .isEqualTo(
                        SandboxSpec.builder()
                            .pythonPackage(acme)
                            .skills(skills)
                            .mountReadOnly(Path.of("/srv/prices"), "/data", "Prices, in euros")
                            .build()));
  }

  @Test
  void should_fail_start_up_with_the_property_and_the_cause() {
    write(folder.resolve("tax/SKILL.md"), "---\ndescription: Taxes.\nname: Tax\n---");

    Map.of(
            "skills=" + folder,
            "tax/SKILL.md:3: ",
            "python-packages=classpath:absent",
            "class path resource [absent]",
            "mounts[0].source=/srv",
            "a source, a target and a description")
        .forEach(
            (property, cause) ->
                with(property)
                    .run(
                        context ->
                            assertThat(context)
                                .getFailure()
                                .hasMessageContainingAll(
                                    "spec." + property.split("[=\\[]", -1)[0], cause)));
  }

  /** With the class loader and the URL handlers that Spring Boot's launcher sets up. */
  @Test
  void should_read_them_from_an_executable_jar_and_a_library_nested_in_it() throws IOException {
    Path library = folder.resolve("library.jar");
    try (FileSystem zip = FileSystems.newFileSystem(library, Map.of("create", true))) {
      write(zip.getPath("python/acme/__init__.py"), "RATE = 7");
    }
    Path jar = folder.resolve("my shop.jar");
    try (FileSystem zip =
        FileSystems.newFileSystem(jar, Map.of("create", true, "noCompression", true))) {
      skill(zip.getPath("BOOT-INF/classes/skills"), "tax", "Taxes.", "print(1)");
      Files.copy(
          library, Files.createDirectory(zip.getPath("BOOT-INF/lib")).resolve("library.jar"));
    }
    Handlers.register();
    URL[] classPath = {
      JarUrl.create(jar.toFile(), "BOOT-INF/classes/"),
      JarUrl.create(jar.toFile(), "BOOT-INF/lib/library.jar")
    };

    try (var loader = new LaunchedClassLoader(false, classPath, getClass().getClassLoader())) {
      with("skills=classpath:/skills", "python-packages=classpath:python/acme")
          .withClassLoader(loader)
          .run(
              context -> {
                ApplicationCode code = context.getBean(SandboxSpec.class).applicationCode();

                assertThat(code.skills()).containsExactly(Map.entry("tax", "Taxes."));
                assertThat(code.files().get("skills/tax/scripts/run.py").get())
                    .asString(UTF_8)
                    .endsWith("print(1)\n");
                assertThat(code.files().get("python/acme/__init__.py").get())
                    .asString(UTF_8)
                    .isEqualTo("RATE = 7");
              });
    }
  }
}
