package dev.langchain4j.sandbox.local;

import static dev.langchain4j.sandbox.SandboxException.Reason.BAD_IMAGE;
import static dev.langchain4j.sandbox.SandboxException.Reason.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

@Timeout(10)
class WrongSetUpIT {
  @TempDir Path folder;

  @Test
  void should_name_a_python_that_is_not_there() {
    assertFails(() -> Interpreter.locate("python-0"), UNAVAILABLE, "python-0", "python(...)");
  }

  @Test
  void should_say_that_a_python_is_too_old() throws IOException {
    String pretend =
        "import sys; sys.version_info = (3, 9); sys.version = '3.9.2'; exec(sys.argv[1])";
    Path old = program("exec '" + Prerequisites.python() + "' -c \"" + pretend + "\" \"$3\"");

    assertFails(() -> prepare(old), BAD_IMAGE, "3.10 or later is needed, but this is 3.9.2");
  }

  @Test
  void should_say_that_a_program_is_not_python() throws IOException {
    Path other = program("echo 'hello there'");

    assertFails(() -> prepare(other), BAD_IMAGE, other + " is not a usable Python: hello there");
  }

  @Test
  void should_say_how_to_get_bubblewrap() {
    assertFails(
        () -> Bubblewrap.locate("bwrap-0", "python3"),
        UNAVAILABLE,
        "install the package bubblewrap");
  }

  @Test
  void should_say_that_bubblewrap_is_too_old() throws IOException {
    String old = program("echo bubblewrap 0.6.1").toString();

    assertFails(() -> Bubblewrap.locate(old, "python3"), UNAVAILABLE, "0.6.1", "0.8.0 or later");
  }

  @Test
  void should_say_how_to_allow_user_namespaces() throws IOException {
    ThisMachine.namespaces();
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
    Path refusing =
        program(
            """
            [ "$1" = --version ] && echo bubblewrap 0.9.0 && exit
            echo 'bwrap: setting up uid map: Permission denied' >&2
            """);
    NamespaceRuntime runtime =
        NamespaceRuntime.builder().python(Prerequisites.python()).bubblewrap(refusing).build();

    assertFails(() -> runtime.prepare(SandboxSpec.defaults()), UNAVAILABLE, "uid map", "AppArmor");
  }

  private Path program(String script) throws IOException {
    return ThisMachine.program(folder.resolve("program"), script);
  }

  private static void prepare(Path python) {
    UnisolatedRuntime.builder().python(python).build().prepare(SandboxSpec.defaults());
  }

  private static void assertFails(
      Executable action, SandboxException.Reason reason, String... phrases) {
    SandboxException failure = assertThrows(SandboxException.class, action);
    assertThat(failure).hasMessageContainingAll(phrases);
    assertThat(failure.reason()).isEqualTo(reason);
  }
}
