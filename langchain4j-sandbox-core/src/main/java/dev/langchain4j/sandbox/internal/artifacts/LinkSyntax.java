package dev.langchain4j.sandbox.internal.artifacts;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How links and inline code are written in Markdown, and how text is made safe to put there. The
 * repetitions are possessive, so no pattern backtracks or recurses on a long text.
 */
final class LinkSyntax {
  private static final String ESCAPED = "\\\\\\p{Punct}";

  /** A line break after which the paragraph goes on. */
  private static final String SOFT_BREAK =
      "\\n(?![ \\t>]*+(?:[\\r\\n]|(?:[-*+]|#++|\\d++[.)])[ \\t]|```|~~~))";

  private static final String CODE =
      "(?<ticks>`++)(?:(?:[^`\\n]|" + SOFT_BREAK + "|(?!\\k<ticks>(?!`))`++)*+\\k<ticks>)?+";

  /** It may hold one more pair of brackets, as around an image. */
  private static final String LABEL =
      "\\[(?<label>(?:%1$s|%2$s|%3$s|[^\\[\\]\\n]|\\[(?:%1$s|[^\\[\\]\\n])*+\\])*+)\\]"
          .formatted(ESCAPED, CODE, SOFT_BREAK);

  private static final String PARENTHESES = "\\((?:[^()\\n]|\\([^()\\n]*+\\))*+\\)";

  /** Unlike CommonMark's, it may hold spaces, since models write a file's name as it is. */
  private static final String DESTINATION =
      "(?<destination><(?:%1$s|[^<>\\n])*+>|(?:%1$s|[^\\s()]|%2$s| ++(?=[^\\s\"')]))*+)"
          .formatted(ESCAPED, PARENTHESES);

  private static final String GAP = "[ \\t\\r]*+(?:" + SOFT_BREAK + "[ \\t]*+)?+";
  private static final String TITLE =
      "(?<title>%1$s(?:\"(?:%2$s|[^\"\\n])*+\"|'(?:%2$s|[^'\\n])*+'|%3$s))?+"
          .formatted(GAP, ESCAPED, PARENTHESES);

  /** An escaped character, inline code, or backticks that close nothing. None starts a link. */
  static final Pattern LITERAL = Pattern.compile(ESCAPED + "|" + CODE);

  /** An inline link or image. */
  static final Pattern LINK =
      Pattern.compile("(?<image>!?)" + LABEL + "\\(" + GAP + DESTINATION + TITLE + GAP + "\\)");

  /** What a reference link points to, as in {@code [1]: report.xlsx}. A footnote is none. */
  static final Pattern DEFINITION =
      Pattern.compile(
          "\\[(?<label>(?!\\^)(?:%s|[^\\[\\]\\n])++)\\]:%s%s%s(?=[ \\t\\r]*+(?:\\n|\\z))"
              .formatted(ESCAPED, GAP, DESTINATION, TITLE));

  static final Pattern AUTOLINK = Pattern.compile("(?<destination><sandbox:[^<>\\n]++>)");

  /** An address in running text, without the punctuation that follows it. */
  static final Pattern BARE_ADDRESS =
      Pattern.compile(
          "(?<destination>sandbox:/(?:[.,;:!?*_]*+(?:[^\\s<>()\\[\\]\"'`|.,;:!?*_]|\\([^\\s()]*+\\)))++)");

  /** The address in an HTML link or image. */
  static final Pattern ATTRIBUTE =
      Pattern.compile("=(?<quote>[\"'])(?<destination>sandbox:[^\"'<>\\n]++)\\k<quote>");

  /** What could start markup: anywhere, or at the start of a line. */
  private static final Pattern MARKUP =
      Pattern.compile(
          "[\\\\`*\\[\\]<>|~&$]|(?<!\\p{Alnum})_|_(?!\\p{Alnum})|^[-+=#]|(?<=^\\d{1,9})[.)](?= |$)");

  private LinkSyntax() {}

  /** Text that Markdown shows as it is, on one line. */
  static String escapeText(String text) {
    return MARKUP.matcher(text.replaceAll("\\s+", " ").strip()).replaceAll("\\\\$0");
  }

  static String unescape(String markdown) {
    return markdown.replaceAll("\\\\(\\p{Punct})", "$1");
  }

  /** The words of a link's label, without its images, code marks and emphasis. */
  static String wordsOf(String label) {
    String words = LINK.matcher(label).replaceAll(link -> Matcher.quoteReplacement(link.group(2)));
    return unescape(words.replaceAll("(?<!\\\\)[*`]", "")).strip();
  }

  /** Percent-encodes what could end a link, a table's cell or an HTML attribute. */
  static String escapeAddress(String address) {
    StringBuilder out = new StringBuilder();
    for (byte b : address.getBytes(UTF_8)) {
      if (b > ' ' && b < 0x7f && "<>()\"'`\\|".indexOf(b) < 0) {
        out.append((char) b);
      } else {
        out.append('%').append(HexFormat.of().withUpperCase().toHexDigits(b));
      }
    }
    return out.toString();
  }
}
