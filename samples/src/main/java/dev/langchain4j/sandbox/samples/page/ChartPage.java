package dev.langchain4j.sandbox.samples.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;

/**
 * The page that draws a plotly figure, for a frame with {@code sandbox="allow-scripts"}.
 *
 * <p>A cell's own page is not used. The cell chooses its scripts, and no Content-Security-Policy
 * keeps a script from the network, since WebRTC is not subject to one. So the figure is only data
 * here, and plotly.js comes from a fresh sandbox, in which nobody's code has run.
 */
public final class ChartPage {
  private static final String COPY_LIBRARY =
      """
      import importlib.resources, shutil
      shutil.copy(importlib.resources.files("plotly") / "package_data/plotly.min.js", "plotly.js")
      """;

  private final String head;
  private final String scriptSources;

  private ChartPage(String library) {
    String draw = Html.resource("draw-chart.js");
    head =
        "<!doctype html><meta charset=\"utf-8\"><title>Chart</title>"
            + "<style>html, body, #figure { height: 100%; margin: 0; font: 14px system-ui }</style>"
            + ("<script>" + library + "</script><script type=\"module\">" + draw + "</script>");
    // plotly compiles code for its WebGL traces, which plotly.express uses past 1,000 points.
    scriptSources = Html.hashSource(library) + " " + Html.hashSource(draw) + " 'unsafe-eval'";
  }

  /** Takes plotly.js from the registry's image, so its version is the one that made the figures. */
  public static ChartPage load(SandboxRegistry sandboxes) {
    try (Sandbox fresh = sandboxes.open()) {
      fresh.run(COPY_LIBRARY).orThrow();
      return new ChartPage(new String(fresh.files().read("plotly.js"), UTF_8));
    }
  }

  /** The {@code script-src} that lets this page's scripts run, and no others. */
  public String scriptSources() {
    return scriptSources;
  }

  public String html(String figure) {
    return head + body(figure);
  }

  /** The part that all charts share, which is about 5 MB. */
  String head() {
    return head;
  }

  static String body(String figure) {
    return "<div id=\"figure\" data-json=\"" + Html.escape(figure) + "\"></div>";
  }
}
