package dev.langchain4j.sandbox.internal.lifecycle;

import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.services.Reach;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Words what happened around a cell, so that a model or a person can act on it. */
public final class Notes {
  private static final int MAX_NAMES = 20;
  private static final Pattern NO_NETWORK =
      Pattern.compile(
          "Network is unreachable|Temporary failure in name resolution|Name or service not known|Could not resolve host|ENETUNREACH|EAI_AGAIN|ENOTFOUND");

  private Notes() {}

  static String sandboxLost(String cause, Map<Language, List<String>> names) {
    List<String> all = names.values().stream().flatMap(List::stream).toList();
    return "The earlier sandbox ended: "
        + cause
        + ". Its variables"
        + listed(all)
        + " and files are gone. The sandbox from here on is new";
  }

  /** With a store, the restore says what is back and what is not. */
  static String sandboxReplaced(String cause) {
    return "The earlier sandbox ended: "
        + cause
        + ". The one from here on is new, with what the last checkpoint holds";
  }

  public static String kernelLost(
      Language language, String cause, List<String> names, boolean saved) {
    String name =
        switch (language) {
          case PYTHON -> "Python";
          case SHELL -> "shell";
          case JAVASCRIPT, TYPESCRIPT -> "JavaScript";
        };
    return "The "
        + name
        + " process "
        + cause
        + ". Its variables"
        + listed(names)
        + (saved
            ? " are gone. The next call restores those of the last checkpoint"
            : " are gone, so define them again")
        + ". Files remain";
  }

  private static String listed(List<String> names) {
    if (names.isEmpty()) {
      return "";
    }
    return names.stream()
        .limit(MAX_NAMES)
        .collect(Collectors.joining(", ", " (", names.size() > MAX_NAMES ? " and more)" : ")"));
  }

  /** The limit that a cell met, if it met one. */
  static List<String> limits(Outcome outcome, boolean kept, Duration timeout, SandboxSpec spec) {
    List<String> notes = new ArrayList<>();
    String state = kept ? ". Variables and files are kept" : "";
    switch (outcome.status()) {
      case TIMED_OUT ->
          notes.add(
              "The cell timed out: it was stopped at the time limit of "
                  + Text.duration(timeout)
                  + state);
      case INTERRUPTED ->
          notes.add("The user stopped the cell. Do not run it again unless asked" + state);
      case OUT_OF_MEMORY ->
          notes.add(
              "The cell ran out of memory: the limit is "
                  + Text.size(spec.memoryBytes())
                  + ", files included"
                  + state
                  + ". Delete what you no longer need, or work in chunks");
      case LOST -> notes.add("The cell did not finish, and was not run again");
      default -> {}
    }
    if (outcome.killedProcesses() > 0) {
      notes.add(
          "The limit of "
              + spec.processes()
              + " processes was reached, so "
              + outcome.killedProcesses()
              + " of them were killed");
    }
    return notes;
  }

  /** What to do about an error whose cause is the sandbox's set-up. */
  static List<String> hints(
      Outcome outcome,
      List<Output> outputs,
      Language language,
      boolean firstCell,
      SandboxSpec spec,
      Capabilities capabilities) {
    List<String> notes = new ArrayList<>();
    String end =
        outputs.stream()
            .skip(Math.max(0, outputs.size() - 4))
            .map(output -> Text.tail(output.text(), 2000))
            .collect(Collectors.joining("\n"));
    outcome
        .missingPackage()
        .ifPresent(name -> notes.add(missing(name, language, spec, capabilities)));
    if (!capabilities.networkOpen()
        && spec.packageIndex().isEmpty()
        && end.contains("No matching distribution found")) {
      notes.add("Packages cannot be installed here" + installed(capabilities));
    } else if (!capabilities.networkOpen() && NO_NETWORK.matcher(end).find()) {
      notes.add(
          Reach.hosts(spec)
              .orElse(
                  "The network is off in this sandbox. Work with the files that are here, or ask the user for the data"));
    }
    if (end.contains("No space left on device") || end.contains("ENOSPC")) {
      notes.add(
          "Disk full: the room for files is used up. Existing files are whole; delete some to go on");
    }
    String type = outcome.error().map(ExecutionError::type).orElse("");
    if (firstCell && (type.equals("NameError") || type.equals("ReferenceError"))) {
      notes.add("This is the first cell in this sandbox, so no earlier variable exists");
    }
    return notes;
  }

  private static String missing(
      String name, Language language, SandboxSpec spec, Capabilities capabilities) {
    boolean python = language == Language.PYTHON;
    boolean indexed = python && spec.packageIndex().isPresent();
    if (indexed && !Reach.mayInstall(spec, name)) {
      return "The package " + name + " is not installed. " + Reach.installs(spec);
    }
    if (indexed || capabilities.networkOpen()) {
      return "The package "
          + name
          + " is not installed. Install it with: "
          + (python ? "%pip install " : "npm install ")
          + name;
    }
    return "The package "
        + name
        + " is not installed, and packages cannot be installed here"
        + (python ? installed(capabilities) : ". Node's own modules are available");
  }

  private static String installed(Capabilities capabilities) {
    return ". Available: "
        + Stream.concat(Stream.of("the standard library"), capabilities.packages().stream())
            .collect(Collectors.joining(", "));
  }
}
