package dev.langchain4j.sandbox.internal.artifacts;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The unread part of a text that arrives in pieces. A pattern sees at most {@link #WINDOW}
 * characters of it, and a match counts only if no further piece could change it. That is what makes
 * the result the same wherever the text was split.
 */
final class Lookahead {
  static final int WINDOW = 2048;

  private final StringBuilder text = new StringBuilder();
  private int position;
  private char previous = '\n';
  private boolean ended;
  private boolean undecided;

  void append(String piece) {
    text.delete(0, position).append(piece);
    position = 0;
    undecided = false;
  }

  /** Says that no more pieces will come. */
  void end() {
    ended = true;
    undecided = false;
  }

  /** Whether there is something to read, and no match is waiting for another piece. */
  boolean canRead() {
    return position < text.length() && !undecided;
  }

  /** The match that starts at the next character. Null if there is none, or none yet. */
  @Nullable Matcher match(Pattern pattern) {
    int length = Math.min(WINDOW, text.length() - position);
    Matcher matcher = pattern.matcher(text).region(position, position + length);
    boolean found = matcher.lookingAt();
    undecided |= matcher.hitEnd() && !ended && length < WINDOW;
    return found && !undecided ? matcher : null;
  }

  char peek() {
    return text.charAt(position);
  }

  /** The last character that was read. Before the first, it is a line break. */
  char previous() {
    return previous;
  }

  String read(int length) {
    position += length;
    previous = text.charAt(position - 1);
    return text.substring(position - length, position);
  }
}
