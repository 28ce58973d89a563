package dev.langchain4j.sandbox.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.internal.Resources;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.DeflaterInputStream;

/** The programs that run in a sandbox, read from the jar once. */
public final class GuestPrograms {
  private static final String IN_JAR = "/dev/langchain4j/sandbox/spi/supervisor/";
  private static final String FOLDER = "sandbox_guest/";

  /** The text of the program that the command line runs. */
  private static final String BOOTSTRAP = text("bootstrap.py");

  /**
   * What that program reads first: a length in 8 digits, then for each file its size, a space, its
   * name, NUL and its zlib-compressed bytes.
   */
  static final byte[] BUNDLE = pack();

  private GuestPrograms() {}

  public static List<String> command(String python) {
    return List.of(python, "-X", "utf8", "-c", BOOTSTRAP);
  }

  public static List<String> attachableCommand(String python) {
    return List.of(python, "-X", "utf8", "-c", text("shared/listen.py"), BOOTSTRAP);
  }

  public static List<String> pollingCommand(String python, String socket) {
    String entry = "ENTRY = \"sandbox_guest.shared.polling\"\n";
    return List.of(python, "-X", "utf8", "-c", entry + BOOTSTRAP, socket);
  }

  /** A line for root's shell on a virtual machine. */
  public static String machineCommand(String... arguments) {
    return Stream.concat(Stream.of(text("shared/machine.py")), Stream.of(arguments))
        .map(word -> "'" + word.replace("'", "'\\''") + "'")
        .collect(Collectors.joining(" ", "python3 -I -c ", ""));
  }

  /** Python's arguments for one stream to an attachable sandbox. */
  static List<String> relayArguments(String session, long received) {
    return List.of("-I", "-S", "-c", text("shared/relay.py"), session + " " + received);
  }

  public static byte[] bundle() {
    return BUNDLE.clone();
  }

  /** A jar's folders cannot be listed under every class loader, so a file lists them. */
  static List<String> names() {
    return text("bundle.txt").lines().toList();
  }

  private static byte[] pack() {
    ByteArrayOutputStream files = new ByteArrayOutputStream();
    for (String name : names()) {
      byte[] file = compress(Resources.bytes(GuestPrograms.class, IN_JAR + FOLDER + name));
      files.writeBytes((file.length + " " + FOLDER + name + "\0").getBytes(UTF_8));
      files.writeBytes(file);
    }
    byte[] length = String.format(Locale.ROOT, "%08d", files.size()).getBytes(UTF_8);
    return ByteBuffer.allocate(length.length + files.size())
        .put(length)
        .put(files.toByteArray())
        .array();
  }

  private static String text(String name) {
    return Resources.text(GuestPrograms.class, IN_JAR + FOLDER + name);
  }

  private static byte[] compress(byte[] file) {
    try (InputStream compressed = new DeflaterInputStream(new ByteArrayInputStream(file))) {
      return compressed.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
