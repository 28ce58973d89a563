package dev.langchain4j.sandbox.contract;

import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;

/** What tests need of the host. A lack skips a test, or fails it in CI. */
public final class Prerequisites {
  private Prerequisites() {}

  public static void require(boolean present, String otherwise) {
    if (!present) {
      if ("true".equals(System.getenv("CI"))) {
        fail(otherwise);
      }
      abort(otherwise);
    }
  }

  /** The interpreter that has the default image's packages. */
  public static Path python() {
    String named = System.getenv("SANDBOX_TEST_PYTHON");
    Path python =
        Path.of(named == null ? "../.tools/python/bin/python" : named).toAbsolutePath().normalize();
    require(
        File.separatorChar == '/' && Files.isExecutable(python),
        "There is no " + python + ". Run scripts/python, or set SANDBOX_TEST_PYTHON");
    return python;
  }
}
