package dev.langchain4j.sandbox.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.local.NamespaceRuntime;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One run of the demo program in this JVM. */
record DemoRun(int status, String out, String err) {
  static final String PYTHON =
      System.getenv().getOrDefault("SANDBOX_TEST_PYTHON", "../.tools/python/bin/python");

  static DemoRun of(Map<String, String> environment, List<String> arguments) {
    return of(environment, arguments, "");
  }

  private static DemoRun of(Map<String, String> environment, List<String> arguments, String typed) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int status =
        Demos.run(
            arguments,
            environment,
            new ByteArrayInputStream(typed.getBytes(UTF_8)),
            new PrintStream(out, true, UTF_8),
            new PrintStream(err, true, UTF_8));
    return new DemoRun(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  /** Skips the test if the runtime cannot run here, except in CI. */
  static DemoRun on(String runtime, Map<String, String> variables, Path output, String... more) {
    return on(runtime, variables, output, List.of(), "", more);
  }

  /** Runs a demo on the scripted model, with this typed at its terminal. */
  static DemoRun named(String demo, Path output, String typed) {
    DemoRun run = on("namespaces", Map.of(), output, List.of(demo), typed);
    assertThat(run.status).as(run.toString()).isZero();
    return run;
  }

  static DemoRun on(
      String runtime,
      Map<String, String> variables,
      Path output,
      List<String> demo,
      String typed,
      String... more) {
    Map<String, String> environment = new HashMap<>(variables);
    environment.put("SANDBOX_PYTHON", PYTHON);
    List<String> arguments = new ArrayList<>(demo);
    arguments.addAll(List.of("--runtime", runtime));
    arguments.addAll(List.of("--output", output.toString()));
    arguments.addAll(List.of(more));
    DemoRun run = of(environment, arguments, typed);
    if (run.status == Demos.UNAVAILABLE && !"true".equals(System.getenv("CI"))) {
      abort(run.err + (Files.exists(Path.of(PYTHON)) ? "" : "scripts/python makes a Python."));
    }
    return run;
  }

  /** A registry like a demo's. Skips the test if namespaces cannot run here, except in CI. */
  static SandboxRegistry namespaces() {
    try {
      return SandboxRegistry.on(NamespaceRuntime.builder().python(PYTHON).build());
    } catch (SandboxException e) {
      if (e.reason() == SandboxException.Reason.UNAVAILABLE
          && !"true".equals(System.getenv("CI"))) {
        abort(e.getMessage());
      }
      throw e;
    }
  }

  List<String> answers() {
    String label = "assistant> ";
    return out.lines()
        .filter(line -> line.startsWith(label))
        .map(line -> line.substring(label.length()))
        .toList();
  }
}
