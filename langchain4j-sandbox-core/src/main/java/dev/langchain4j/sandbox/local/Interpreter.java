package dev.langchain4j.sandbox.local;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Resources;
import dev.langchain4j.sandbox.internal.Text;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A Python on the host, as it describes itself. Only it knows what a shim or a link stands for.
 *
 * @param prefix the virtual environment, or else the same as {@code basePrefix}
 * @param libraries the standard library and the folders of installed packages
 * @param userSite where {@code pip install --user} has put packages that this Python uses
 */
record Interpreter(
    Path executable, Path prefix, Path basePrefix, List<Path> libraries, Optional<Path> userSite) {
  static final String DEFAULT = "python3";

  private static final String ADVICE =
      "Install Python 3.10 or later, or name one with the runtime's builder().python(...)";

  static Interpreter locate(String python) {
    Path program = HostPrograms.require(python, ADVICE);
    String script = Resources.text(Interpreter.class, "locate.py");
    HostPrograms.Result answer = HostPrograms.run(program.toString(), "-E", "-c", script);
    JsonNode json = answer.succeeded() ? Json.parseOrMissing(answer.lastLine()) : Json.object();
    if (!json.path("executable").asText().startsWith("/")) {
      String said = answer.text().isEmpty() ? "it printed nothing" : Text.line(answer.text(), 500);
      throw new SandboxException(
          Reason.BAD_IMAGE, program + " is not a usable Python: " + said + ". " + ADVICE);
    }
    return new Interpreter(
        Path.of(json.path("executable").asText()),
        Path.of(json.path("prefix").asText()),
        Path.of(json.path("basePrefix").asText()),
        Json.strings(json.path("libraries"), 20).stream().map(Path::of).toList(),
        Optional.of(json.path("userSite").asText()).filter(site -> !site.isEmpty()).map(Path::of));
  }

  /** Where {@code npm install --global --prefix} puts Node's modules in this environment. */
  Path nodeModules() {
    return prefix.resolve("lib/node_modules");
  }
}
