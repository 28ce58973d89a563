package dev.langchain4j.sandbox.samples;

import dev.langchain4j.sandbox.CellInfo;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.OutputImage;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxListener;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Prints conversations with their cells, and saves what the cells made. For one thread. */
final class Transcript implements SandboxListener {
  private static final Map<String, String> EXTENSIONS =
      Map.of("image/png", ".png", "image/jpeg", ".jpg", "image/svg+xml", ".svg");

  private final PrintStream out;
  private final Path folder;
  private final List<OutputImage> unsaved = new ArrayList<>();
  private int cells;
  private int charts;
  private int failures;

  Transcript(PrintStream out, Path folder) {
    this.out = out;
    this.folder = folder;
  }

  /** Text from a model or a sandbox could hold codes that a terminal would obey. */
  void note(String text) {
    out.println(text.replaceAll("[\\p{Cc}&&[^\\n\\t]]", ""));
  }

  void says(String speaker, String text) {
    note("\n" + speaker + "> " + text);
  }

  @Override
  public void onCell(CellInfo cell) {
    cells++;
    note("\n  In [" + cells + "] " + cell.language().name().toLowerCase(Locale.ROOT));
    note(cell.code().indent(4).stripTrailing());
  }

  @Override
  public void onExecution(Execution execution) {
    note("  Out [" + cells + "]");
    note(execution.text().indent(4).stripTrailing());
    unsaved.addAll(execution.images());
    failures += execution.succeeded() ? 0 : 1;
  }

  int failures() {
    return failures;
  }

  /** Saves the charts shown since the last call. */
  void saveCharts() throws IOException {
    for (OutputImage image : unsaved) {
      String name = "chart-" + ++charts + EXTENSIONS.getOrDefault(image.mimeType(), ".image");
      note("Saved " + Files.write(Files.createDirectories(folder).resolve(name), image.bytes()));
    }
    unsaved.clear();
  }

  void saveFiles(String conversation, Sandbox sandbox) throws IOException {
    Path target = Files.createDirectories(folder.resolve(conversation));
    note("Saved " + conversation + "'s files in " + sandbox.files().download(".", target));
  }
}
