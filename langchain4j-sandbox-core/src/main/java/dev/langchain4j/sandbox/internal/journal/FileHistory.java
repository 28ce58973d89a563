package dev.langchain4j.sandbox.internal.journal;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import java.io.IOException;
import java.util.HashSet;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * What a journal shows that a conversation did to its files since its last reset. It is the
 * evidence for checkpoints that do not say which files were the set-up's.
 */
public final class FileHistory {
  private static final int MAX_PATHS = 200_000;

  // The first release's journal has these facts only as the text of a note. That text is stored,
  // so it cannot change.
  private static final String RESTORED = "restored from a checkpoint";
  private static final String UNLISTED = "more files changed than are listed";

  private static final Pattern BACKGROUND_WORK =
      Pattern.compile(
          "(?m)Popen|Thread|Process|nohup|spawn|setTimeout|setInterval|[^&]&\\s*($|[)'\"])");

  private final NavigableSet<String> written = new TreeSet<>();
  private final Set<String> deleted = new HashSet<>();
  private final Set<String> ended = new HashSet<>();
  private final Set<String> unended = new HashSet<>();
  private boolean gaps;
  private boolean backgroundWork;

  FileHistory() {}

  /**
   * Whether it has every upload and every cell's changes, from the first to this cell's. An empty
   * id says that no cell ran.
   */
  public boolean isCompleteThrough(String cell) {
    boolean reaches = cell.isEmpty() ? ended.isEmpty() && !written.isEmpty() : ended.contains(cell);
    return reaches && !gaps && unended.isEmpty();
  }

  /**
   * Whether the conversation may have made files that no record covers: a cell's code looks as if
   * it left something running, or no cell has shown that the conversation is not a fork.
   */
  public boolean mayHaveUnrecordedFiles() {
    return backgroundWork || ended.isEmpty();
  }

  /** Whether an upload or a cell wrote this file, and nothing deleted it afterwards. */
  public boolean wasWritten(String path) {
    return written.contains(path);
  }

  /** Whether it, or a folder above it, was deleted. */
  public boolean wasDeleted(String path) {
    return WorkspacePaths.lineage(path).stream().anyMatch(deleted::contains);
  }

  void add(byte[] record) {
    JsonNode json;
    try {
      json = Json.MAPPER.readTree(record);
    } catch (IOException torn) {
      gaps = true;
      return;
    }
    String subject = json.path("subject").asText();
    switch (json.path("kind").asText()) {
      case JournalRecords.BEGIN -> unended.add(json.path("cell").path("id").asText());
      case "EXECUTION" -> addExecution(json.path("cell"));
      case "UPLOAD" -> addChange(subject, false);
      case "DELETION" -> addChange(subject, true);
      case "CUT" -> gaps = true;
      case "END" -> {
        if (json.path("detail").asText().equals("RESET")) {
          clear();
        }
      }
      default -> {}
    }
  }

  private void addExecution(JsonNode cell) {
    String notes = cell.path("notes").toString();
    // A first cell that found a checkpoint is a fork's, or the journal began late.
    gaps |= ended.isEmpty() && notes.contains(RESTORED);
    gaps |= notes.contains(UNLISTED) || cell.path("status").asText().equals("LOST");
    backgroundWork |= BACKGROUND_WORK.matcher(cell.path("code").asText()).find();
    unended.remove(cell.path("id").asText());
    ended.add(cell.path("id").asText());
    for (JsonNode change : cell.path("changedFiles")) {
      addChange(change.path("path").asText(), change.path("kind").asText().equals("DELETED"));
    }
  }

  private void addChange(String path, boolean deletion) {
    if (written.size() + deleted.size() >= MAX_PATHS) {
      gaps = true;
    } else if (deletion) {
      deleted.add(path);
      written.remove(path);
      written.subSet(path + "/", path + "0").clear(); // '0' follows '/'.
    } else {
      written.add(path);
    }
  }

  private void clear() {
    written.clear();
    deleted.clear();
    ended.clear();
    unended.clear();
    gaps = false;
    backgroundWork = false;
  }
}
