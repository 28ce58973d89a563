package dev.langchain4j.sandbox.samples;

import dev.langchain4j.exception.LangChain4jException;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.docker.DockerRuntime;
import dev.langchain4j.sandbox.local.NamespaceRuntime;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The program behind {@code scripts/demo}. */
public final class Demos {
  static final Map<String, Demo> DEMOS =
      new TreeMap<>(
          Map.ofEntries(
              Map.entry("chat", new ChatDemo()),
              Map.entry("database", new DatabaseDemo()),
              Map.entry("mcp", new McpDemo()),
              Map.entry("pipeline", new PipelineDemo()),
              Map.entry("agents", new AgentsDemo()),
              Map.entry("rag", new RagDemo()),
              Map.entry("approval", new ApprovalDemo()),
              Map.entry("skills", new SkillsDemo()),
              Map.entry("resume", new ResumeDemo()),
              Map.entry("tools", new JavaToolsDemo()),
              Map.entry("web", new WebDemo())));

  static final int FAILED = 1;
  static final int USAGE = 2;

  /** On this status the script sets up the other runtime, and runs the demo on that. */
  static final int UNAVAILABLE = 69;

  private Demos() {}

  public static void main(String[] arguments) {
    System.exit(run(List.of(arguments), System.getenv(), System.in, System.out, System.err));
  }

  /** Returns the exit status. */
  static int run(
      List<String> arguments,
      Map<String, String> environment,
      InputStream in,
      PrintStream out,
      PrintStream err) {
    Options options;
    Demo demo;
    Transcript transcript;
    SandboxRegistry sandboxes;
    try {
      options = Options.parse(arguments, environment);
      demo = demo(options.demo());
      transcript = new Transcript(in, out, options);
      SandboxRuntime runtime = runtime(options);
      SandboxRegistry.Builder registry = SandboxRegistry.builder().runtime(runtime);
      demo.configure(registry, options, transcript);
      sandboxes = registry.build();
      transcript.note("Runtime: " + runtime.getClass().getSimpleName());
    } catch (IllegalArgumentException e) {
      err.println(e.getMessage() + ". See scripts/demo --help");
      return USAGE;
    } catch (SandboxException e) {
      err.println(e.getMessage());
      return e.reason() == SandboxException.Reason.UNAVAILABLE ? UNAVAILABLE : FAILED;
    }
    try (sandboxes) {
      demo.run(sandboxes, options, transcript);
      transcript.savePage();
      if (Models.isScripted(options) && transcript.failures() > 0) {
        err.println(
            "A prepared cell did not succeed. Set OPENAI_API_KEY: a real model can try another way.");
        return FAILED;
      }
      if (!Models.isScripted(options) && transcript.cells() == 0) {
        // A server can drop the tools without a word, and the answers then only look computed.
        err.println(
            "No code ran, so nothing above was computed. Unless you denied it, check that the model and its server's chat template support tool calls.");
      }
      return 0;
    } catch (LangChain4jException e) {
      err.println("The model failed: " + e.getMessage());
      err.println("Check OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL, or unset the key.");
      return FAILED;
    } catch (IOException | RuntimeException e) {
      err.println("The demo failed: " + (e instanceof SandboxException ? e.getMessage() : e));
      return FAILED;
    }
  }

  private static Demo demo(String name) {
    Demo demo = DEMOS.get(name);
    if (demo == null) {
      throw new IllegalArgumentException("There is no demo " + name + ", only " + DEMOS.keySet());
    }
    return demo;
  }

  static SandboxRuntime runtime(Options options) {
    return switch (options.runtime()) {
      case "docker" -> DockerRuntime.create();
      case "namespaces" ->
          NamespaceRuntime.builder()
              .python(options.variable("SANDBOX_PYTHON").orElse("python3"))
              .build();
      default ->
          throw new IllegalArgumentException(
              "--runtime is docker or namespaces, not " + options.runtime());
    };
  }
}
