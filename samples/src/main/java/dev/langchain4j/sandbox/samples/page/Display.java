package dev.langchain4j.sandbox.samples.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.OutputTable;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** The best of an output's forms that a page can show safely. */
public sealed interface Display {
  /** As a {@code data:} address. In an {@code img}, an SVG's scripts do not run. */
  record Picture(String address) implements Display {
    public static Picture of(String mediaType, byte[] bytes) {
      return new Picture(
          "data:" + mediaType + ";base64," + Base64.getEncoder().encodeToString(bytes));
    }
  }

  /** {@code note} says what is left out, and is empty if nothing is. */
  record Table(List<String> columns, List<List<String>> rows, String note) implements Display {
    /** A browser is slow to lay out more. */
    private static final int MAX_CELLS = 5000;

    static Table of(OutputTable table) {
      List<List<String>> rows =
          table.formattedRows().stream()
              .limit(MAX_CELLS / Math.max(1, table.columns().size()))
              .toList();
      List<String> cuts = new ArrayList<>();
      addCut(cuts, rows.size(), table.totalRows(), "rows");
      addCut(cuts, table.columns().size(), table.totalColumns(), "columns");
      String note = cuts.isEmpty() ? "" : "Showing " + String.join(" and ", cuts) + ".";
      return new Table(table.columns(), rows, note);
    }

    private static void addCut(List<String> cuts, int shown, long total, String what) {
      if (shown < total) {
        cuts.add(String.format(Locale.ROOT, "the first %,d of %,d %s", shown, total, what));
      }
    }
  }

  /** A plotly figure's JSON, for a {@link ChartPage}. */
  record Chart(String figure) implements Display {}

  /** HTML for a frame that runs no scripts. {@code note} says so if it had some. */
  record Framed(String html, String note) implements Display {
    /**
     * Chromium connects to the address in a link or a frame even where the policy forbids the
     * request. Such tags are renamed in the text, so it does not matter how a browser parses it.
     */
    private static final Pattern CONNECTING_TAG =
        Pattern.compile("(?i)<(/?)(a|area|base|embed|frame|iframe|link|meta|object)\\b");

    static Framed of(String html) {
      boolean hasScripts = html.toLowerCase(Locale.ROOT).contains("<script");
      return new Framed(
          CONNECTING_TAG.matcher(html).replaceAll("<$1inert-$2"),
          hasScripts ? "This output has scripts, which are not run." : "");
    }
  }

  /** Empty if there is only the output's text to show. */
  static Optional<Display> of(Output output) {
    return output
        .image()
        .<Display>map(image -> Picture.of(image.mimeType(), image.bytes()))
        .or(() -> output.data("image/svg+xml").map(svg -> Picture.of("image/svg+xml", svg)))
        .or(() -> output.table().map(Table::of))
        .or(() -> text(output, "application/vnd.plotly.v1+json").map(Chart::new))
        .or(() -> text(output, "text/html").map(Framed::of));
  }

  private static Optional<String> text(Output output, String mimeType) {
    return output.data(mimeType).map(bytes -> new String(bytes, UTF_8));
  }
}
