package dev.langchain4j.sandbox.local;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class HostViewTest {
  private Path home;

  @BeforeEach
  void makeHome(@TempDir Path folder) throws IOException {
    home = folder.toRealPath();
  }

  @Test
  void should_show_only_python_of_an_installation_made_into_the_home_folder() throws IOException {
    create("bin/python3", "bin/deploy", "lib/libpython3.so.1", "lib/notes", "lib/python3/os.py");

    assertThat(boundInHome(view("", "bin/python3", "lib/python3")))
        .containsExactlyInAnyOrder("bin/python3", "lib/libpython3.so.1", "lib/python3");
  }

  @Test
  void should_show_a_conda_prefix_without_its_settings_and_other_environments() throws IOException {
    create("conda/bin/python", "conda/lib/python3/os.py", "conda/.condarc", "conda/envs/x/key");

    assertThat(boundInHome(view("conda", "conda/bin/python", "conda/lib/python3")))
        .containsExactlyInAnyOrder("conda/bin", "conda/lib");
  }

  @Test
  void should_repeat_the_links_that_lead_to_the_interpreter() throws IOException {
    create("3.13.1/bin/python", "3.13.1/lib/python3/os.py");
    Files.createSymbolicLink(home.resolve("3.13"), Path.of("3.13.1"));

    HostView view = view("3.13", "3.13/bin/python", "3.13/lib/python3");

    assertThat(boundInHome(view)).containsExactlyInAnyOrder("3.13.1/bin", "3.13.1/lib");
    assertThat(view.options()).containsSequence("--symlink", "3.13.1", home + "/3.13");
  }

  @Test
  void should_keep_an_interpreter_out_of_the_sandboxs_workspace() {
    HostView view = view("/workspace/.venv", "/workspace/.venv/bin/python", "/workspace/.venv/lib");

    assertThat(view.python()).isEqualTo("/opt/host/workspace/.venv/bin/python");
  }

  private HostView view(String prefix, String executable, String library) {
    Interpreter interpreter =
        new Interpreter(
            home.resolve(executable),
            home.resolve(prefix),
            home.resolve(prefix),
            List.of(home.resolve(library)),
            Optional.empty());
    return new HostView(interpreter, Optional.empty(), home);
  }

  private List<String> boundInHome(HostView view) {
    List<String> options = view.options();
    return IntStream.range(0, options.size())
        .filter(index -> options.get(index).equals("--ro-bind"))
        .mapToObj(index -> Path.of(options.get(index + 1)))
        .filter(path -> path.startsWith(home))
        .map(path -> home.relativize(path).toString())
        .toList();
  }

  private void create(String... files) throws IOException {
    for (String file : files) {
      Files.createDirectories(home.resolve(file).getParent());
      Files.createFile(home.resolve(file));
    }
  }
}
