package dev.langchain4j.sandbox.internal.text;

import dev.langchain4j.sandbox.ApplicationCode;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.spi.Capabilities;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Words what the application has put in a sandbox: its skills, data sets and packages. */
public record ApplicationText(SandboxSpec spec, Capabilities capabilities) {
  private static final int MAX_NOTE_LENGTH = 2000;
  private static final int MAX_DESCRIPTION_IN_NOTE = 150;

  /** The same in brief, for a model whose tools have constant descriptions. */
  public Optional<Note> note() {
    List<String> parts = new ArrayList<>(summary());
    parts.addAll(lists(MAX_DESCRIPTION_IN_NOTE));
    String text = cut(String.join("\n", parts), MAX_NOTE_LENGTH);
    return parts.isEmpty()
        ? Optional.empty()
        : Optional.of(NoteKind.APPLICATION_SUPPLIES.with(new Note.Worded(text)));
  }

  /** Short, so that a tool's own description has room for them when the lists overflow. */
  List<String> summary() {
    ApplicationCode code = spec.applicationCode();
    List<String> sentences = new ArrayList<>();
    if (!code.skills().isEmpty()) {
      sentences.add(
          "Before a task that a listed skill covers, read its SKILL.md and follow it. Its paths are relative to its folder.");
    }
    if (!code.pythonPackages().isEmpty()) {
      sentences.add(
          "The application's own Python packages, to import and read with help(): "
              + Text.list(code.pythonPackages())
              + ".");
    }
    return sentences;
  }

  /** One line for each data set and each skill. */
  List<String> lists() {
    return lists(Integer.MAX_VALUE);
  }

  private List<String> lists(int most) {
    List<String> lists = new ArrayList<>();
    Map<String, String> data = new TreeMap<>();
    capabilities.mounts().forEach(path -> data.put(path, ""));
    spec.dataSets().forEach(dataSet -> data.put(dataSet.target(), dataSet.description()));
    if (!data.isEmpty()) {
      lists.add(list("Read-only data", data, most));
    }
    String folder = capabilities.applicationFolder().orElse("");
    Map<String, String> skills = new TreeMap<>();
    spec.applicationCode()
        .skills()
        .forEach(
            (name, description) ->
                skills.put("%s (%s/skills/%1$s/SKILL.md)".formatted(name, folder), description));
    if (!skills.isEmpty()) {
      lists.add(
          list(
              folder.startsWith("/") ? "Skills" : "Skills, by path from the workspace",
              skills,
              most));
    }
    return lists;
  }

  private static String list(String heading, Map<String, String> descriptions, int most) {
    return descriptions.entrySet().stream()
        .map(
            item ->
                item.getKey()
                    + (item.getValue().isEmpty() ? "" : ": " + cut(item.getValue(), most)))
        .map(line -> "\n- " + Text.clean(line).replaceAll("\\s+", " "))
        .collect(Collectors.joining("", heading + ":", ""));
  }

  private static String cut(String text, int most) {
    return text.length() <= most ? text : Text.head(text, most - 1) + "…";
  }
}
