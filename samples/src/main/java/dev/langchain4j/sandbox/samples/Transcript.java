package dev.langchain4j.sandbox.samples;

import dev.langchain4j.sandbox.CellInfo;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.OutputImage;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.journal.MarkdownCell;
import dev.langchain4j.sandbox.samples.page.ChartPage;
import dev.langchain4j.sandbox.samples.page.Markdown;
import dev.langchain4j.sandbox.samples.page.NotebookPage;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Prints conversations with their cells, and saves what the cells made. For one thread. */
final class Transcript implements SandboxListener {
  private static final Map<String, String> EXTENSIONS =
      Map.of("image/png", ".png", "image/jpeg", ".jpg", "image/svg+xml", ".svg");

  private record Message(String conversation, MarkdownCell cell) {}

  private final BufferedReader in;
  private final PrintStream out;
  private final Options options;
  private final NotebookPage page;
  private final Path folder;
  private final List<OutputImage> unsaved = new ArrayList<>();
  private final List<Message> messages = new ArrayList<>();
  private String speakingIn = "";
  private int cells;
  private int charts;
  private int failures;

  Transcript(InputStream in, PrintStream out, Options options) {
    this.in = new BufferedReader(new InputStreamReader(in, StandardCharsets.UTF_8));
    this.out = out;
    folder = options.output();
    this.options = options;
    page = new NotebookPage("The " + options.demo() + " demo");
  }

  /** Text from a model or a sandbox could hold codes that a terminal would obey. */
  void note(String text) {
    out.println(text.replaceAll("[\\p{Cc}&&[^\\n\\t]]", ""));
  }

  void says(String speaker, String text) {
    note("\n" + speaker + "> " + text);
    Markdown markdown;
    if (speaker.equals("assistant")) {
      markdown = Markdown.parse(text, Markdown.OwnFiles.NONE);
      page.answer(markdown);
    } else {
      markdown = Markdown.quote(speaker + ": " + text);
      page.says(speaker, text);
    }
    messages.add(new Message(speakingIn, MarkdownCell.of(Instant.now(), markdown.source())));
  }

  /** For a demo with several conversations: what is said next goes only in this one's notebook. */
  void switchTo(String conversation) {
    speakingIn = conversation;
  }

  /** Asks the person at the terminal. With no answer, it is no. */
  boolean confirms(String question) {
    says("demo", question + "\n[y/N]");
    try {
      String answer = in.readLine();
      boolean yes = answer != null && answer.strip().matches("(?i)y|yes");
      says("person", yes ? "yes" : "no");
      return yes;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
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
    page.cell(execution);
    unsaved.addAll(execution.images());
    failures += execution.succeeded() ? 0 : 1;
  }

  int cells() {
    return cells;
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

  /** Saves a sandbox's files, and its journal with what was said as a notebook. */
  void save(String conversation, Sandbox sandbox) throws IOException {
    Path target = Files.createDirectories(folder.resolve(conversation));
    note("Saved the workspace in " + sandbox.files().download(".", target));
    Path notebook = folder.resolve(conversation + ".ipynb");
    List<MarkdownCell> said =
        messages.stream()
            .filter(message -> List.of("", conversation).contains(message.conversation()))
            .map(Message::cell)
            .toList();
    note("Saved " + Files.writeString(notebook, sandbox.journal().toNotebook(said)));
  }

  /** Saves all that was said and run, with its charts, as one HTML file. */
  void savePage() throws IOException {
    Path file = Files.createDirectories(folder).resolve(options.demo() + ".html");
    note("Saved " + Files.writeString(file, page.html(this::chartPage)));
  }

  /** The demo's own registry may be closed by now, and would report this cell to the transcript. */
  private ChartPage chartPage() {
    try (SandboxRegistry sandboxes = SandboxRegistry.on(Demos.runtime(options))) {
      return ChartPage.load(sandboxes);
    }
  }
}
