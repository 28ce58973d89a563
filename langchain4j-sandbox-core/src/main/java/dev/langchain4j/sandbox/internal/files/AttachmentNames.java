package dev.langchain4j.sandbox.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.internal.Text;
import java.text.Normalizer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns the name that a user gave a file into one that is safe at the top of a workspace. */
public final class AttachmentNames {
  /** Of a file system's 255 bytes, this leaves room for an extension and a number. */
  private static final int MAX_STEM_BYTES = 180;

  private static final Pattern EXTENSION = Pattern.compile("(\\.tar)?\\.[A-Za-z0-9]{1,10}$");

  private AttachmentNames() {}

  /** One visible name that a model can retype, and that no command takes for an option. */
  public static String safe(String name) {
    String last = name.substring(Math.max(name.lastIndexOf('/'), name.lastIndexOf('\\')) + 1);
    String visible =
        Normalizer.normalize(Text.shorten(last, 1000), Normalizer.Form.NFC)
            .replaceAll("[\\s\\p{Z}]+", " ")
            .replaceAll("[\\p{Cc}\\p{Cf}\\p{Cs}]", "")
            // These would end a note's brackets, or mean something inside a shell's double quotes.
            .replaceAll("[\\[\\]\"`$]", "_")
            .strip();
    int dot = startOfExtension(visible);
    String stem = visible.substring(0, dot).replaceFirst("^[-~. ]+", "");
    while (stem.getBytes(UTF_8).length > MAX_STEM_BYTES) {
      stem = Text.head(stem, stem.length() - 1);
    }
    return (stem.isEmpty() ? "attachment" : stem) + visible.substring(dot);
  }

  /** The name itself for 1, then {@code sales-2.csv} and so on. */
  static String numbered(String name, int number) {
    int dot = startOfExtension(name);
    return number == 1 ? name : name.substring(0, dot) + "-" + number + name.substring(dot);
  }

  private static int startOfExtension(String name) {
    Matcher extension = EXTENSION.matcher(name);
    return extension.find() ? extension.start() : name.length();
  }
}
