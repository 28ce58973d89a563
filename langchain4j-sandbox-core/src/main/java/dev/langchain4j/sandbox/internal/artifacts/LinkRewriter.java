package dev.langchain4j.sandbox.internal.artifacts;

import dev.langchain4j.sandbox.Artifacts;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.artifacts.BlockTracker.Line;
import dev.langchain4j.sandbox.internal.artifacts.LinkResolver.Kept;
import dev.langchain4j.sandbox.internal.artifacts.LinkResolver.Missing;
import dev.langchain4j.sandbox.internal.artifacts.LinkResolver.Target;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Copies Markdown as it arrives, and replaces the links to a sandbox. A Markdown library would need
 * a whole paragraph before it could say what is a link, and would not keep the rest as written.
 */
final class LinkRewriter implements Artifacts.Rewriter {
  /** What may come right before an address in running text, besides white space. */
  private static final String BEFORE_ADDRESS = "(*_\"'|";

  private final LinkResolver resolver;
  private final List<Rule> rules =
      List.of(
          new Rule("\\`", LinkSyntax.LITERAL, Matcher::group),
          new Rule("[", LinkSyntax.DEFINITION, this::definition),
          new Rule("![", LinkSyntax.LINK, this::link),
          new Rule("<", LinkSyntax.AUTOLINK, this::addressAsLink),
          new Rule("s", LinkSyntax.BARE_ADDRESS, this::addressAsLink),
          new Rule("=", LinkSyntax.ATTRIBUTE, this::attribute));

  private Lookahead input = new Lookahead();
  private BlockTracker blocks = new BlockTracker();

  /** Null until the start of the current line has been classified. */
  private @Nullable Line line;

  /** How many characters come before the line's first word or bracket. */
  private int untilContent;

  /**
   * One form that is copied or replaced as a whole.
   *
   * @param starts the characters that it can start with
   * @param replacement gives null if the match is not this form after all
   */
  private record Rule(
      String starts, Pattern pattern, Function<Matcher, @Nullable String> replacement) {}

  LinkRewriter(LinkResolver resolver) {
    this.resolver = resolver;
  }

  @Override
  public String append(String piece) {
    input.append(Checks.notNull(piece, "piece"));
    return drain();
  }

  @Override
  public String finish() {
    input.end();
    try {
      return drain();
    } finally {
      input = new Lookahead();
      blocks = new BlockTracker();
      line = null;
    }
  }

  private String drain() {
    StringBuilder out = new StringBuilder();
    while (input.canRead()) {
      if (line == null) {
        startLine();
      } else {
        out.append(next());
      }
    }
    return out.toString();
  }

  private void startLine() {
    Matcher start = input.match(BlockTracker.LINE_START);
    if (start != null) {
      line = blocks.next(start.group());
      untilContent = start.group().length() - 1;
    }
  }

  /** Reads one form or else one character, unless it takes another piece to tell which. */
  private String next() {
    for (Rule rule : rules) {
      Matcher match = applies(rule) ? input.match(rule.pattern) : null;
      String replacement = match == null ? null : rule.replacement.apply(match);
      if (match != null && replacement != null) {
        read(match.group().length());
        return replacement;
      }
    }
    return input.canRead() ? read(1) : "";
  }

  private boolean applies(Rule rule) {
    if (line == Line.CODE || rule.starts.indexOf(input.peek()) < 0) {
      return false;
    } else if (rule.pattern == LinkSyntax.DEFINITION) {
      return line == Line.PARAGRAPH_START && untilContent == 0;
    }
    return rule.pattern != LinkSyntax.BARE_ADDRESS
        || Character.isWhitespace(input.previous())
        || BEFORE_ADDRESS.indexOf(input.previous()) >= 0;
  }

  private String read(int length) {
    String text = input.read(length);
    untilContent -= length;
    line = text.equals("\n") ? null : line;
    return text;
  }

  private @Nullable String link(Matcher link) {
    Target target = resolver.resolve(link.group("destination"));
    if (target instanceof Missing missing) {
      return missing.describe(link.group("label"));
    } else if (target instanceof Kept kept) {
      String label = rewriteImages(link.group("label"));
      boolean image = !link.group("image").isEmpty() && kept.isImage();
      return "%s[%s](%s%s)"
          .formatted(
              image ? "!" : "",
              label.isBlank() && !image ? kept.label() : label,
              kept.address(),
              titleOf(link));
    }
    return isLoose(link) ? null : replace(link, "label", rewriteImages(link.group("label")));
  }

  /** A label can hold images, but no further links. */
  private String rewriteImages(String label) {
    StringBuilder out = new StringBuilder();
    Matcher literal = LinkSyntax.LITERAL.matcher(label);
    Matcher image = LinkSyntax.LINK.matcher(label);
    for (int at = 0; at < label.length(); ) {
      boolean isLink = image.region(at, label.length()).lookingAt();
      String replacement = isLink ? link(image) : null;
      int end =
          replacement != null
              ? image.end()
              : literal.region(at, label.length()).lookingAt() ? literal.end() : at + 1;
      out.append(replacement != null ? replacement : label.substring(at, end));
      at = end;
    }
    return out.toString();
  }

  /**
   * The links that use a missing one may have been passed on already. Without their definition they
   * are plain text. The empty line lets the definitions that follow remain such.
   */
  private @Nullable String definition(Matcher definition) {
    Target target = resolver.resolve(definition.group("destination"));
    if (!(target instanceof Kept || target instanceof Missing) && isLoose(definition)) {
      return null;
    }
    blocks.endParagraph();
    if (target instanceof Missing missing) {
      return missing.describe(definition.group("label")) + "\n";
    }
    return target instanceof Kept kept
        ? "[%s]: %s%s".formatted(definition.group("label"), kept.address(), titleOf(definition))
        : definition.group();
  }

  private String addressAsLink(Matcher address) {
    Target target = resolver.resolve(address.group("destination"));
    if (target instanceof Kept kept) {
      return "[%s](%s)".formatted(kept.label(), kept.address());
    }
    return target instanceof Missing missing ? missing.describe("") : address.group();
  }

  private String attribute(Matcher attribute) {
    return resolver.resolve(attribute.group("destination")) instanceof Kept kept
        ? replace(attribute, "destination", kept.address())
        : attribute.group();
  }

  private static String titleOf(Matcher link) {
    String title = link.group("title");
    return title == null ? "" : " " + title.strip();
  }

  /** Whether it is a link only by our allowance for spaces, which holds for files alone. */
  private static boolean isLoose(Matcher link) {
    String destination = link.group("destination");
    return destination.contains(" ") && !destination.startsWith("<");
  }

  private static String replace(Matcher match, String group, String text) {
    return new StringBuilder(match.group())
        .replace(match.start(group) - match.start(), match.end(group) - match.start(), text)
        .toString();
  }
}
