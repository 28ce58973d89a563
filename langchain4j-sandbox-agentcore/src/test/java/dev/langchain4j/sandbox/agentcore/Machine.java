package dev.langchain4j.sandbox.agentcore;

import static dev.langchain4j.sandbox.contract.Prerequisites.require;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** What the test server needs of the host. A lack skips a test, or fails it in CI. */
final class Machine {
  static final Path TYPESCRIPT = Path.of("../node_modules/typescript").toAbsolutePath().normalize();

  private Machine() {}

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
}
