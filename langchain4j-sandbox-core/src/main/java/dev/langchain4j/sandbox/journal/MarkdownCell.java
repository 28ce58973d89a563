package dev.langchain4j.sandbox.journal;

import dev.langchain4j.sandbox.internal.Checks;
import java.time.Instant;

/** Text for an exported notebook, such as a question or an answer. Immutable. */
public final class MarkdownCell {
  private final Instant at;
  private final String markdown;

  private MarkdownCell(Instant at, String markdown) {
    this.at = Checks.notNull(at, "at");
    this.markdown = Checks.notNull(markdown, "markdown");
  }

  /**
   * Makes a cell.
   *
   * @param at when it was said, which decides its place among the journal's entries
   * @param markdown written as it is. A notebook's viewer may show its HTML and load its images, so
   *     take those out of text that you do not trust.
   */
  public static MarkdownCell of(Instant at, String markdown) {
    return new MarkdownCell(at, markdown);
  }

  public Instant at() {
    return at;
  }

  public String markdown() {
    return markdown;
  }
}
