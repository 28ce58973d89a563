package dev.langchain4j.sandbox.samples.page;

import static dev.langchain4j.sandbox.samples.page.Html.escape;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Output;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;

/**
 * Messages and cells as one HTML file that loads nothing. Text is escaped, and a cell's HTML and
 * its plotly charts sit in sandboxed frames. No script that a cell wrote is run.
 */
public final class NotebookPage {
  /** The frames inherit it. */
  private static final String POLICY =
      "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none';"
          + " form-action 'none'";

  private final String title;
  private final StringBuilder body = new StringBuilder();
  private int cells;
  private boolean hasCharts;

  public NotebookPage(String title) {
    this.title = title;
  }

  public void says(String speaker, String text) {
    if (!text.isBlank()) {
      element("h2", "speaker", speaker);
      element("p", "message", text);
    }
  }

  public void answer(Markdown answer) {
    element("h2", "speaker", "assistant");
    body.append("<div class=\"answer\">" + answer.html() + "</div>\n");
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
    Display display = Display.of(output).orElse(null);
    if (display instanceof Display.Picture picture) {
      body.append("<img src=\"" + picture.address() + "\" alt=\"" + escape(output.text()) + "\">");
    } else if (display instanceof Display.Table table) {
      table(table);
    } else if (display instanceof Display.Chart chart) {
      hasCharts = true;
      body.append(
          "<iframe class=\"chart\" sandbox=\"allow-scripts\" title=\"%s\" data-body=\"%s\"></iframe>"
              .formatted(escape(output.text()), escape(ChartPage.body(chart.figure()))));
    } else if (display instanceof Display.Framed framed) {
      body.append(
          "<iframe sandbox title=\"Output\" srcdoc=\"" + escape(framed.html()) + "\"></iframe>");
      note(framed.note());
    } else {
      String uncoloured = output.text().replaceAll("\\e\\[[0-9;?]*[A-Za-z]", "");
      element("pre", output.kind().name().toLowerCase(Locale.ROOT), uncoloured);
    }
  }

  private void table(Display.Table table) {
    body.append("<div class=\"table\"><table><tr>");
    table.columns().forEach(column -> element("th", "column", column));
    for (List<String> row : table.rows()) {
      body.append("<tr>");
      row.forEach(value -> element("td", "value", value));
    }
    body.append("</table></div>");
    note(table.note());
  }

  private void element(String tag, String style, String text) {
    body.append("<" + tag + " class=\"" + style + "\">" + escape(text) + "</" + tag + ">\n");
  }

  /** Asks for the chart page only if there is a plotly chart, and holds it once for all of them. */
  public String html(Supplier<ChartPage> chartPage) {
    String policy = POLICY;
    String ending = "";
    if (hasCharts) {
      ChartPage charts = chartPage.get();
      String fill = Html.resource("fill-frames.js");
      policy += "; script-src " + charts.scriptSources() + " " + Html.hashSource(fill);
      ending =
          "<div id=\"chart-page\" data-head=\"%s\"></div><script type=\"module\">%s</script>"
              .formatted(escape(charts.head()), fill);
    }
    return Html.resource("head.html").replace("{policy}", policy)
        + "<title>%1$s</title>\n<h1>%1$s</h1>\n".formatted(escape(title))
        + body
        + ending;
  }
}
