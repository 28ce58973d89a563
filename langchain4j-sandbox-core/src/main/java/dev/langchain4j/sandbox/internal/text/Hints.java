package dev.langchain4j.sandbox.internal.text;

import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.PackageNames;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Says what to do about an error whose cause is the sandbox's set-up. */
public final class Hints {
  private static final Phrases NO_NETWORK =
      new Phrases(
          "Network is unreachable",
          "Temporary failure in name resolution",
          "Name or service not known",
          "Could not resolve host",
          "ENETUNREACH",
          "EAI_AGAIN",
          "ENOTFOUND");

  private static final Phrases NO_SPACE = new Phrases("No space left on device", "ENOSPC");

  /** Every match of {@link #NO_PROGRAM}, which is slow to search for, has one of these. */
  private static final Phrases NOT_FOUND = new Phrases("not found", "No such file");

  private static final Pattern NO_DISTRIBUTION =
      Pattern.compile("No matching distribution found(?: for ([\\w.-]{1,100}))?");

  /** How bash, sh, pandoc and Python's subprocess name a program that is not there. */
  private static final Pattern NO_PROGRAM =
      Pattern.compile(
          "\\b([\\w-]{1,40})(?:: command not found|: not found| not found\\. Please select)|No such file or directory: '([\\w-]{1,40})'");

  /** Code imports these to draw right-to-left text, which the kernel does by itself. */
  private static final Set<String> RESHAPERS = Set.of("arabic-reshaper", "bidi");

  private Hints() {}

  public static List<String> of(
      Outcome outcome,
      List<Output> outputs,
      Language language,
      boolean firstCell,
      SandboxSpec spec,
      Capabilities capabilities) {
    List<String> notes = new ArrayList<>();
    String end = endOf(outputs);
    outcome
        .missingPackage()
        .ifPresent(name -> notes.add(missing(name, language, spec, capabilities)));
    missingProgram(end, capabilities).ifPresent(notes::add);
    Matcher install = NO_DISTRIBUTION.matcher(end);
    if (!capabilities.networkOpen() && spec.packageIndex().isEmpty() && install.find()) {
      String name = Optional.ofNullable(install.group(1)).orElse("");
      notes.add("Packages cannot be installed here" + instead(name, capabilities));
    } else if (!capabilities.networkOpen() && NO_NETWORK.occurIn(end)) {
      notes.add(
          NetworkText.hosts(spec)
              .orElse(
                  "The network is off in this sandbox. Work with the files that are here, or ask the user for the data"));
    }
    if (NO_SPACE.occurIn(end)) {
      notes.add(
          "Disk full: the room for files is used up. Existing files are whole; delete some to go on");
    }
    OutsideWorkspace.note(end, spec.dataSets(), capabilities).ifPresent(notes::add);
    String type = outcome.error().map(ExecutionError::type).orElse("");
    if (firstCell && (type.equals("NameError") || type.equals("ReferenceError"))) {
      notes.add("This is the first cell in this sandbox, so no earlier variable exists");
    }
    return notes;
  }

  private static String endOf(List<Output> outputs) {
    StringJoiner end = new StringJoiner("\n");
    for (Output output : outputs.subList(Math.max(0, outputs.size() - 4), outputs.size())) {
      end.add(Text.tail(output.text(), 2000));
    }
    return end.toString();
  }

  private static String missing(
      String name, Language language, SandboxSpec spec, Capabilities capabilities) {
    boolean python = language == Language.PYTHON;
    String absent = "The package " + name + " is not installed";
    if (python && RESHAPERS.contains(normalized(name))) {
      return absent
          + ". Pass Arabic and Hebrew as they are: matplotlib, reportlab and fpdf2 join and order the letters here";
    }
    boolean indexed = python && spec.packageIndex().isPresent();
    if (indexed && !NetworkText.mayInstall(spec, name)) {
      return absent + ". " + NetworkText.installs(spec) + nearest(name, capabilities).orElse("");
    }
    if (indexed || capabilities.networkOpen()) {
      return absent + ". Install it with: " + (python ? "%pip install " : "npm install ") + name;
    }
    return absent
        + ", and packages cannot be installed here"
        + (python ? instead(name, capabilities) : ". Node's own modules are available");
  }

  private static String instead(String name, Capabilities capabilities) {
    if (capabilities.packages().contains(normalized(name))) {
      return ". " + name + " is installed already";
    }
    return nearest(name, capabilities)
        .orElse(
            capabilities.packages().isEmpty()
                ? ". Use the standard library"
                : ". Use the standard library, or a package that `%pip list` shows");
  }

  private static Optional<String> nearest(String name, Capabilities capabilities) {
    return new Software(capabilities).nearest(normalized(name)).map(text -> ". " + text);
  }

  private static String normalized(String name) {
    return PackageNames.normalize(name).orElse(name);
  }

  /** Speaks only of programs that it knows, since the same words also report a missing file. */
  private static Optional<String> missingProgram(String output, Capabilities capabilities) {
    if (!NOT_FOUND.occurIn(output)) {
      return Optional.empty();
    }
    Software software = new Software(capabilities);
    return NO_PROGRAM
        .matcher(output)
        .results()
        .filter(match -> match.group(1) != null || output.contains("subprocess.py"))
        .map(match -> match.group(1) != null ? match.group(1) : match.group(2))
        .filter(name -> Software.knows(name) && !software.has(name))
        .findFirst()
        .map(
            name ->
                "The program "
                    + name
                    + " is not installed. "
                    + software.nearest(name).orElse("Do the job in Python"));
  }
}
