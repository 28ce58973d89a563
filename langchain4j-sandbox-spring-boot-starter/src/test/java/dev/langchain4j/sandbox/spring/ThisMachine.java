package dev.langchain4j.sandbox.spring;

import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import java.nio.file.Files;
import java.nio.file.Path;

/** What a test with real Python needs of the host. A lack skips it, or fails it in CI. */
final class ThisMachine {
  private ThisMachine() {}

  static String[] unisolated() {
    String named = System.getenv("SANDBOX_TEST_PYTHON");
    Path python =
        Path.of(named == null ? "../.tools/python/bin/python" : named).toAbsolutePath().normalize();
    if (!Files.isExecutable(python)) {
      String lack = "There is no " + python + ". Run scripts/python, or set SANDBOX_TEST_PYTHON";
      if ("true".equals(System.getenv("CI"))) {
        fail(lack);
      }
      abort(lack);
    }
    return new String[] {
      "langchain4j.sandbox.runtime=unisolated", "langchain4j.sandbox.python=" + python
    };
  }
}
