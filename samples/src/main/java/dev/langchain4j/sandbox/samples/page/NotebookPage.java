package dev.langchain4j.sandbox.samples.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.OutputTable;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;

/**
 * Messages and cells as one HTML file that loads nothing and runs nothing. Text is escaped, and a
 * cell's own HTML sits in a sandboxed frame.
 */
public final class NotebookPage {
  private static final int MAX_ROWS = 50;

  private final String title;
  private final StringBuilder body = new StringBuilder();
  private int cells;

  public NotebookPage(String title) {
    this.title = title;
  }

  /** A picture as a {@code data:} address. In an {@code img}, an SVG's scripts do not run. */
  public static Optional<String> imageAddress(Output output) {
    return output
        .image()
        .map(image -> "data:" + image.mimeType() + ";base64," + image.base64())
        .or(
            () ->
                output
                    .data("image/svg+xml")
                    .map(Base64.getEncoder()::encodeToString)
                    .map(svg -> "data:image/svg+xml;base64," + svg));
  }

  /** As many rows as are worth showing, as text. */
  public static List<List<String>> firstRows(OutputTable table) {
    return table.rows().stream()
        .limit(MAX_ROWS)
        .map(row -> row.stream().map(value -> text(value == null ? "" : value)).toList())
        .toList();
  }

  /** Java would write ten million as 1.0E7. */
  private static String text(Object value) {
    return value instanceof Double number && Math.abs(number) >= 1e7 && Math.abs(number) < 1e16
        ? BigDecimal.valueOf(number).toPlainString()
        : value.toString();
  }

  public void says(String speaker, String text) {
    if (!text.isBlank()) {
      element("h2", "speaker", speaker);
      element("p", "message", text);
    }
  }

  public void note(String text) {
    if (!text.isBlank()) {
      element("p", "note", text);
    }
  }

  public void cell(Execution execution) {
    cells++;
    String label = execution.language() + (execution.succeeded() ? "" : ", " + execution.status());
    body.append("<section>");
    element("h3", "label", "In [" + cells + "] " + label.toLowerCase(Locale.ROOT));
    element("pre", "code", execution.code());
    execution.outputs().forEach(this::output);
    execution.notes().forEach(this::note);
    body.append("</section>\n");
  }

  private void output(Output output) {
    Optional<String> image = imageAddress(output);
    Optional<OutputTable> table = output.table();
    Optional<byte[]> html = output.data("text/html");
    if (image.isPresent()) {
      body.append("<img src=\"" + image.get() + "\" alt=\"" + escape(output.text()) + "\">");
    } else if (table.isPresent()) {
      table(table.get());
    } else if (html.isPresent()) {
      String source = escape(new String(html.get(), UTF_8));
      body.append("<iframe sandbox title=\"Output\" srcdoc=\"" + source + "\"></iframe>");
    } else {
      String uncoloured = output.text().replaceAll("\\e\\[[0-9;?]*[A-Za-z]", "");
      element("pre", output.kind().name().toLowerCase(Locale.ROOT), uncoloured);
    }
  }

  private void table(OutputTable table) {
    body.append("<div class=\"table\"><table><tr>");
    table.columns().forEach(column -> element("th", "column", column));
    for (List<String> row : firstRows(table)) {
      body.append("<tr>");
      row.forEach(value -> element("td", "value", value));
    }
    body.append("</table></div>");
    if (table.totalRows() > MAX_ROWS) {
      note("The first rows of " + table.totalRows());
    }
  }

  private void element(String tag, String style, String text) {
    body.append("<" + tag + " class=\"" + style + "\">" + escape(text) + "</" + tag + ">\n");
  }

  private static String escape(String text) {
    return text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;");
  }

  public String html() throws IOException {
    try (InputStream in = NotebookPage.class.getResourceAsStream("head.html")) {
      String head = new String(Objects.requireNonNull(in).readAllBytes(), UTF_8);
      return head + "<title>" + escape(title) + "</title>\n<h1>" + escape(title) + "</h1>\n" + body;
    }
  }
}
