package dev.langchain4j.sandbox.internal.text;

import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.internal.Sha256;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A displayed chart or picture as a file that an answer can link to. The name is made from the
 * bytes, so it is the same in every cell and on every instance.
 */
public final class Chart {
  private static final Pattern NAME = Pattern.compile("chart-[0-9a-f]{8}\\.[a-z]{3,4}");

  /** Media types and their extensions, best first. A plotly chart is only a web page. */
  private static final List<Map.Entry<String, String>> FORMS =
      List.of(
          Map.entry("image/png", "png"),
          Map.entry("image/jpeg", "jpg"),
          Map.entry("image/gif", "gif"),
          Map.entry("image/webp", "webp"),
          Map.entry("image/svg+xml", "svg"),
          Map.entry("text/html", "html"));

  private final byte[] bytes;
  private final String name;

  private Chart(byte[] bytes, String extension) {
    this.bytes = bytes;
    name =
        "chart-" + HexFormat.of().formatHex(Sha256.start().digest(bytes), 0, 4) + "." + extension;
  }

  /** Empty for other outputs, and for a chart that has no form to show. */
  public static Optional<Chart> of(Output output) {
    if (output.label().isEmpty()) {
      return Optional.empty();
    }
    return FORMS.stream()
        .filter(form -> output.mimeTypes().contains(form.getKey()))
        .findFirst()
        .map(form -> new Chart(output.data(form.getKey()).orElseThrow(), form.getValue()));
  }

  public static boolean isName(String name) {
    return NAME.matcher(name).matches();
  }

  public String name() {
    return name;
  }

  /** Not a copy. */
  public byte[] bytes() {
    return bytes;
  }

  /** Tells the model how to place it in an answer. */
  String note() {
    return "to show it, write %s[chart](sandbox:/%s)"
        .formatted(name.endsWith(".html") ? "" : "!", name);
  }
}
