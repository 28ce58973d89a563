package dev.langchain4j.sandbox.internal.text;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.spi.Capabilities;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tools' names, and their descriptions: when to use each, then what this sandbox really is. */
public final class Descriptions {
  public static final String PYTHON_TOOL = "run_python";
  public static final String SHELL_TOOL = "run_shell";
  public static final String JAVASCRIPT_TOOL = "run_javascript";
  public static final String RESET_TOOL = "reset_sandbox";

  public static final String PYTHON_CODE = "The Python code";
  public static final String SHELL_COMMAND = "The shell command";
  public static final String JAVASCRIPT_CODE = "The JavaScript or TypeScript code";
  public static final String IS_TYPESCRIPT = "True if the code is TypeScript";

  private static final String PYTHON_USE =
      "Use this for any calculation, however easy (never work a number out in your head), and for files, dates, text and charts. It runs Python like a notebook cell and returns its output and last value. Uploads are in the working directory. Charts need no saving.";
  private static final String HAND_OVER =
      "Give the user a file as a link: [name](sandbox:/mnt/data/name).";
  private static final String SHELL_USE =
      "Use this to list, inspect, move or convert files with command-line programs. It runs a shell command and returns its output and exit status. It starts in the other tools' working directory; a cd lasts for later shell calls, and does not move the other tools.";

  private static final String TRY_PACKAGES =
      "Try the usual package for a job, such as pandas, duckdb, statsmodels, matplotlib, openpyxl, python-docx, python-pptx, pdfplumber, reportlab or pytesseract: if it is missing, the result says what to do.";
  private static final String TRY_PROGRAMS =
      "Try the usual program for a job, such as unzip, jq, pdftotext, tesseract, dot or soffice: if it is missing, the result says what to do.";

  /** For {@code @Tool}, whose text is constant and so must be true of any sandbox. */
  public static final String PYTHON =
      PYTHON_USE
          + " "
          + HAND_OVER
          + " You cannot see a picture unless the result has it attached. "
          + TRY_PACKAGES;

  /** For {@code @Tool}, like {@link #PYTHON}. */
  public static final String SHELL = SHELL_USE + " " + TRY_PROGRAMS;

  public static final String JAVASCRIPT =
      "Use this only when the user asks for JavaScript or TypeScript, or to try out such code. It has no browser and none of the Python variables. It runs on Node.js, starts in the other tools' working directory, and returns what was printed and the last expression's value.";
  public static final String RESET =
      "Use this only when the user asks to start afresh, or the sandbox is beyond repair. It deletes all variables and all files, uploaded ones too.";

  /** What holds in every scope, for the descriptions that cannot depend on the configuration. */
  public static final String KEPT = " Variables and files are kept between calls.";

  private Descriptions() {}

  /**
   * What a description depends on.
   *
   * @param capabilities null until the runtime is ready. The description then leaves out what
   *     depends on them, so it stays true for a caller that keeps it
   * @param runScope whether the sandbox ends with the request
   * @param shared whether other agents use the same sandbox
   * @param sendImages whether the model gets a cell's images
   * @param mainTool the one whose description says what is said once, such as the skills and the
   *     data
   * @param instructions the application's own text, or empty
   * @param javaTools the documentation of each function that Python code can call
   */
  public record Context(
      SandboxSpec spec,
      @Nullable Capabilities capabilities,
      boolean runScope,
      boolean shared,
      boolean sendImages,
      String mainTool,
      String instructions,
      List<String> javaTools) {}

  /** The parts are in order of importance, since the last are the first to overflow. */
  public static ToolDescription of(String tool, Context context) {
    if (tool.equals(RESET_TOOL)) {
      String others = " Other agents use the same sandbox, and lose their work too.";
      return new ToolDescription(RESET + (context.shared() ? others : ""), "");
    }
    boolean python = tool.equals(PYTHON_TOOL);
    Capabilities capabilities = context.capabilities();
    List<String> parts = new ArrayList<>();
    if (python) {
      String version = capabilities == null ? "" : " " + capabilities.pythonVersion();
      parts.add(PYTHON_USE.replace("Python", "Python" + version));
      parts.add(
          context.sendImages()
              ? "You see the pictures that it displays."
              : "You cannot see pictures.");
    } else {
      parts.add(tool.equals(SHELL_TOOL) ? SHELL_USE : JAVASCRIPT);
    }
    if (tool.equals(context.mainTool())) {
      parts.add(HAND_OVER);
    }
    parts.add(lifetime(context));
    parts.add(limits(context.spec(), capabilities));
    if (python && !context.javaTools().isEmpty()) {
      parts.add(
          "The code can call the application's functions as tools.name(...), with no import. They return plain Python values and raise tools.ToolError. Loop over them in one cell, and print only what you need.");
    }
    if (capabilities == null) {
      parts.addAll(NetworkText.promisedBy(context.spec()));
    } else {
      parts.add(NetworkText.describe(context.spec(), capabilities));
    }
    if (capabilities != null && tool.equals(context.mainTool())) {
      ApplicationText application = new ApplicationText(context.spec(), capabilities);
      parts.addAll(application.summary());
      parts.addAll(application.lists());
    }
    if (!context.instructions().isEmpty()) {
      parts.add(context.instructions());
    }
    if (python && !context.javaTools().isEmpty()) {
      parts.add("The functions:\n" + String.join("\n", context.javaTools()));
    }
    if (python || tool.equals(SHELL_TOOL)) {
      parts.addAll(software(python, capabilities));
    }
    return ToolDescription.of(parts);
  }

  private static List<String> software(boolean python, @Nullable Capabilities capabilities) {
    if (capabilities == null) {
      return List.of(python ? TRY_PACKAGES : TRY_PROGRAMS);
    }
    Software software = new Software(capabilities);
    return python
        ? Stream.concat(software.packages().stream(), software.conversions().stream()).toList()
        : software.programs();
  }

  private static String lifetime(Context context) {
    if (context.shared()) {
      return "Variables and files are kept between calls, and other agents use the same ones: prefix the names of your own with your role, and do not overwrite theirs.";
    }
    return "Variables and files are kept "
        + (context.runScope()
            ? "only until this request is answered."
            : "for the whole conversation.");
  }

  private static String limits(SandboxSpec spec, @Nullable Capabilities capabilities) {
    boolean bounded =
        capabilities != null
            && capabilities.isolated()
            && !capabilities.unenforced().contains(SandboxSpec.Limit.MEMORY);
    return "Limits: "
        + Text.duration(spec.timeout())
        + " a call"
        + (bounded ? ", " + Text.size(spec.memoryBytes()) + " of memory." : ".");
  }
}
