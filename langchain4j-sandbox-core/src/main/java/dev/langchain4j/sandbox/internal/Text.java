package dev.langchain4j.sandbox.internal;

import java.time.Duration;
import java.util.Locale;

/** Makes untrusted text fit to read, and words sizes and times. */
public final class Text {
  private static final char ESCAPE = 0x1b;
  private static final char REPLACEMENT = 0xfffd;
  private static final int LONGEST_CODE = 4096;

  private Text() {}

  /**
   * The text that a terminal would be left showing: no escape codes or control characters, and only
   * the last state of a redrawn line.
   */
  public static String clean(String text) {
    StringBuilder out = new StringBuilder(text.length());
    int lineStart = 0;
    boolean returned = false;
    for (int i = 0; i < text.length(); ) {
      int c = text.codePointAt(i);
      int next = i + Character.charCount(c);
      if (c == ESCAPE) {
        next = endOfCode(text, next);
        // Moving up, or to the first column, starts a redraw as a carriage return does.
        char command = text.startsWith("[", i + 1) ? text.charAt(next - 1) : ' ';
        if ((command == 'A' || command == 'F') && lineStart > 0) {
          out.setLength(lineStart - 1);
          lineStart = out.lastIndexOf("\n") + 1;
        }
        returned |= command == 'A' || command == 'F' || command == 'G';
      } else if (c == '\n') {
        lineStart = out.append('\n').length();
        returned = false;
      } else if (c == '\r') {
        returned = true;
      } else if (c == '\b') {
        out.setLength(
            out.length() > lineStart ? out.offsetByCodePoints(out.length(), -1) : lineStart);
      } else if (c == '\t' || !Character.isISOControl(c)) {
        if (returned) {
          out.setLength(lineStart);
          returned = false;
        }
        out.appendCodePoint(Character.getType(c) == Character.SURROGATE ? REPLACEMENT : c);
      }
      i = next;
    }
    return out.toString();
  }

  /** Where the escape code ends whose first character after ESC is at {@code start}. */
  private static int endOfCode(String text, int start) {
    int limit = Math.min(text.length(), start + LONGEST_CODE);
    if (start == limit) {
      return start;
    }
    char kind = text.charAt(start);
    int i = start;
    if (kind == ']' || kind == 'P' || kind == '_') {
      while (i < limit && "\007\033\n".indexOf(text.charAt(i)) < 0) {
        i++;
      }
      return i;
    }
    i += kind == '[' ? 1 : 0;
    char lastParameter = kind == '[' ? '?' : '/';
    while (i < limit && text.charAt(i) >= ' ' && text.charAt(i) <= lastParameter) {
      i++;
    }
    return i < limit && text.charAt(i) >= '0' && text.charAt(i) <= '~' ? i + 1 : i;
  }

  /** One line of at most so many characters, with its line breaks and NULs made visible. */
  public static String line(String text, int most) {
    String start =
        shorten(text, 4 * most)
            .replace("\n", "\\n")
            .replace("\r", "\\r")
            .replace("\b", "\\b")
            .replace("\0", "\\0")
            .replace("\033", "\\e");
    return shorten(clean(start), most);
  }

  public static String quote(String name) {
    return '"' + line(name, 300) + '"';
  }

  /** At most so many characters: its start and its end, with an ellipsis between. */
  public static String shorten(String text, int most) {
    return text.length() <= most ? text : head(text, most / 2) + "…" + tail(text, (most - 1) / 2);
  }

  /** Its first characters, never half of a pair. */
  public static String head(String text, int most) {
    int end = Math.max(0, Math.min(most, text.length()));
    return text.substring(0, splitsPair(text, end) ? end - 1 : end);
  }

  /** Its last characters, never half of a pair. */
  public static String tail(String text, int most) {
    int start = text.length() - Math.max(0, Math.min(most, text.length()));
    return text.substring(splitsPair(text, start) ? start + 1 : start);
  }

  private static boolean splitsPair(String text, int at) {
    return at > 0
        && at < text.length()
        && Character.isSurrogatePair(text.charAt(at - 1), text.charAt(at));
  }

  /** Such as "1.2 kB". Limits are set in powers of two, so whole mebibytes read as "512 MB". */
  public static String size(long bytes) {
    if (bytes > 0 && bytes % (1 << 20) == 0) {
      return bytes % (1 << 30) == 0 ? (bytes >> 30) + " GB" : (bytes >> 20) + " MB";
    }
    if (bytes < 1000) {
      return bytes + " B";
    }
    int power = Math.min(4, (int) (Math.log10((double) bytes) / 3));
    return String.format(
        Locale.ROOT, "%.1f %sB", bytes / Math.pow(1000, power), "kMGT".charAt(power - 1));
  }

  public static String duration(Duration duration) {
    long millis = duration.toMillis();
    if (millis % 1000 != 0) {
      return millis + " ms";
    }
    long seconds = millis / 1000;
    if (seconds < 120 || seconds % 60 != 0) {
      return seconds + " s";
    }
    return seconds % 3600 == 0 ? seconds / 3600 + " h" : seconds / 60 + " min";
  }

  /** Names with commas between them, cut to a length that suits a message. */
  public static String list(Iterable<String> names) {
    return line(String.join(", ", names), 600);
  }

  /** A constant's name as frames, meters, spans and messages spell it. */
  public static String lowerCase(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
