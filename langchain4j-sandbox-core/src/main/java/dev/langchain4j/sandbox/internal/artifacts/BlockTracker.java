package dev.langchain4j.sandbox.internal.artifacts;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Follows CommonMark's block structure from the starts of lines, as far as it takes to tell code
 * from prose. Lists and quotes matter because indentation and fences are relative to them.
 */
final class BlockTracker {
  /** As much of a line as decides what it is: its markers, then a fence or one more character. */
  static final Pattern LINE_START =
      Pattern.compile("[ \\t>*+\\-.)\\d_=#]*+(?:(?:```|~~~)[^\\n]*+|[^\\n])?+");

  private static final Pattern QUOTE = Pattern.compile(" {0,3}> ?");
  private static final Pattern LIST_ITEM =
      Pattern.compile(" {0,3}(?:[-+*]|\\d{1,9}[.)])(?: {1,4}(?=\\S)| )");
  private static final Pattern RULE = Pattern.compile(" {0,3}([-*_]) *+(?:\\1 *+){2,}+");
  private static final Pattern UNDERLINE = Pattern.compile(" {0,3}(?:=++|-++) *+");

  /** The list items that cannot interrupt a paragraph: empty ones, and numbers other than 1. */
  private static final Pattern WEAK_ITEM =
      Pattern.compile(" {0,3}(?:(?:[-+*]|1[.)]) *+$|(?!1[.)])\\d)");

  private static final Pattern HEADING = Pattern.compile(" {0,3}#{1,6} ");
  private static final Pattern FENCE = Pattern.compile(" {0,3}(`{3,}+(?!.*`)|~{3,}+)");
  private static final Pattern CLOSING_FENCE = Pattern.compile(" {0,3}(`++|~++) *+");
  private static final String CODE_INDENT = "    ";
  private static final int MAX_DEPTH = 100;

  /** What a line is. */
  enum Line {
    CODE,
    /** Prose that starts a paragraph, where a link definition may stand instead. */
    PARAGRAPH_START,
    PROSE
  }

  /** For each open quote and list item, from the outside in: how a line stays inside it. */
  private final List<Pattern> containers = new ArrayList<>();

  private String openFence = "";
  private boolean inParagraph;
  private boolean openedEmptyItem;

  /** The current line, without the markers that have been read. It is given one final space. */
  private String rest = "";

  /** Takes the next line's match of {@link #LINE_START}. */
  Line next(String start) {
    rest = expandTabs(start.stripTrailing()) + " ";
    int depth = 0;
    while (depth < containers.size() && skip(containers.get(depth))) {
      depth++;
    }
    if (!openFence.isEmpty() && depth == containers.size()) {
      Matcher closing = CLOSING_FENCE.matcher(rest);
      openFence = closing.matches() && closing.group(1).startsWith(openFence) ? "" : openFence;
      return Line.CODE;
    }
    if (openedEmptyItem && depth == containers.size() && rest.isBlank()) {
      depth--; // An item cannot start with two empty lines.
    }
    boolean interrupts = inParagraph && depth == containers.size();
    boolean underline = interrupts && UNDERLINE.matcher(rest).matches();
    List<Pattern> opened =
        underline || (interrupts && WEAK_ITEM.matcher(rest).lookingAt())
            ? List.of()
            : openContainers(depth);
    openedEmptyItem =
        rest.isBlank() && !opened.isEmpty() && !opened.get(opened.size() - 1).equals(QUOTE);
    Matcher fence = FENCE.matcher(rest);
    openFence = fence.lookingAt() ? fence.group(1) : "";
    boolean text =
        openFence.isEmpty()
            && !underline
            && !rest.isBlank()
            && !RULE.matcher(rest).matches()
            && !HEADING.matcher(rest).lookingAt();
    if (text && inParagraph && opened.isEmpty()) {
      return Line.PROSE; // A paragraph goes on even where its containers' markers are left out.
    }
    containers.subList(depth, containers.size()).clear();
    containers.addAll(opened);
    boolean code = !openFence.isEmpty() || rest.startsWith(CODE_INDENT);
    inParagraph = text && !code;
    return code ? Line.CODE : inParagraph ? Line.PARAGRAPH_START : Line.PROSE;
  }

  /** Says that the line was a link definition, so that another may follow it. */
  void endParagraph() {
    inParagraph = false;
  }

  private List<Pattern> openContainers(int depth) {
    List<Pattern> opened = new ArrayList<>();
    while (depth + opened.size() < MAX_DEPTH && !RULE.matcher(rest).matches()) {
      int before = rest.length();
      if (skip(QUOTE)) {
        opened.add(QUOTE);
      } else if (skip(LIST_ITEM)) {
        opened.add(Pattern.compile(" {" + (before - rest.length()) + "}| *$"));
      } else {
        break;
      }
    }
    return opened;
  }

  private boolean skip(Pattern marker) {
    Matcher matcher = marker.matcher(rest);
    boolean found = matcher.lookingAt();
    rest = found ? rest.substring(matcher.end()) : rest;
    return found;
  }

  private static String expandTabs(String line) {
    StringBuilder out = new StringBuilder();
    line.chars().forEach(c -> out.append(c == '\t' ? " ".repeat(4 - out.length() % 4) : (char) c));
    return out.toString();
  }
}
