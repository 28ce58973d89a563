package dev.langchain4j.sandbox.internal.journal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.langchain4j.sandbox.internal.Checks;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A web page that held plotly.js, without that script.
 *
 * @param offset where in {@code html} the script's text belongs
 * @param version the script's own version
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
record PlotlyPage(byte[] html, int offset, String version) {
  static final String MIME_TYPE = "text/html";

  /** plotly.js is about 5 MB. A script outside these bounds stays in its page. */
  static final int MAX_SCRIPT_BYTES = 8 << 20;

  private static final int MIN_SCRIPT_BYTES = 256 << 10;

  private static final Pattern BANNER =
      Pattern.compile("/\\*\\*\n\\* plotly\\.js v(\\d{1,4}\\.\\d{1,4}\\.\\d{1,4})\n");

  /** A page and the script that was taken out of it. */
  @SuppressWarnings("ArrayRecordComponent")
  record Split(PlotlyPage page, byte[] script) {}

  PlotlyPage {
    Checks.between(offset, 0, html.length, "A script's offset");
  }

  /** Empty if the page does not hold plotly.js. */
  static Optional<Split> split(byte[] whole) {
    if (whole.length < MIN_SCRIPT_BYTES) {
      return Optional.empty();
    }
    String text = new String(whole, ISO_8859_1); // Its indexes are those of the bytes.
    Matcher banner = BANNER.matcher(text);
    if (!banner.find()) {
      return Optional.empty();
    }
    int start = banner.start();
    int end = text.indexOf("</script>", start);
    if (end - start < MIN_SCRIPT_BYTES || end - start > MAX_SCRIPT_BYTES) {
      return Optional.empty();
    }
    byte[] rest = (text.substring(0, start) + text.substring(end)).getBytes(ISO_8859_1);
    return Optional.of(
        new Split(
            new PlotlyPage(rest, start, banner.group(1)), Arrays.copyOfRange(whole, start, end)));
  }

  /** The pieces of the page as it was. */
  List<byte[]> with(byte[] script) {
    return List.of(
        Arrays.copyOf(html, offset), script, Arrays.copyOfRange(html, offset, html.length));
  }

  /** The pieces of a page that ends the empty script element, and opens one that has a link. */
  List<byte[]> withLink() {
    String link =
        "</script><script charset=\"utf-8\" src=\"https://cdn.plot.ly/plotly-%s.min.js\">";
    return with(link.formatted(version).getBytes(ISO_8859_1));
  }
}
