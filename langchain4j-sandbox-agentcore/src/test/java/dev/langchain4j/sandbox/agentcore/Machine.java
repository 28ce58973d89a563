package dev.langchain4j.sandbox.agentcore;

import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** What the test server needs of the host. A lack skips a test, or fails it in CI. */
final class Machine {
  static final Path TYPESCRIPT = Path.of("../node_modules/typescript").toAbsolutePath().normalize();

  private Machine() {}

  /** The interpreter that has the default image's packages. */
  static Path python() {
    String named = System.getenv("SANDBOX_TEST_PYTHON");
    Path python =
        Path.of(named == null ? "../.tools/python/bin/python" : named).toAbsolutePath().normalize();
    require(
        File.separatorChar == '/' && Files.isExecutable(python),
        "There is no " + python + ". Run scripts/python, or set SANDBOX_TEST_PYTHON");
    return python;
  }

  static void requireNode() {
    require(
        Pattern.compile(":")
            .splitAsStream(System.getenv("PATH"))
            .anyMatch(folder -> Files.isExecutable(Path.of(folder, "node"))),
        "There is no node on the PATH");
  }

  static void requireTypeScript() {
    requireNode();
    require(Files.isDirectory(TYPESCRIPT), "There is no " + TYPESCRIPT + ". Run npm ci");
  }

  private static void require(boolean present, String otherwise) {
    if (!present) {
      if ("true".equals(System.getenv("CI"))) {
        fail(otherwise);
      }
      abort(otherwise);
    }
  }
}
