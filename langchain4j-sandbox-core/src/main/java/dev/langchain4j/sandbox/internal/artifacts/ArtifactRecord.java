package dev.langchain4j.sandbox.internal.artifacts;

import static dev.langchain4j.sandbox.internal.files.WorkspaceFiles.MAX_READ_BYTES;

import dev.langchain4j.sandbox.Artifact;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Text;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLConnection;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** An {@link Artifact} as plain values, and the way to its bytes. */
record ArtifactRecord(String id, String name, long size, Supplier<InputStream> content)
    implements Artifact {
  static final Pattern ID = Pattern.compile("[0-9a-f]{32}");

  /** Controls, marks that reverse the text and so disguise an extension, and what Windows bars. */
  private static final Pattern UNSAFE =
      Pattern.compile(
          "[\\p{Cc}\\p{Cs}\\p{Zl}\\p{Zp}\\x{202a}-\\x{202e}\\x{2066}-\\x{2069}\\\\:*?\"<>|]");

  /** A path's last part, made safe for a header, a page and a local folder. */
  static String nameOf(String path) {
    String name = path.substring(path.lastIndexOf('/') + 1);
    return UNSAFE.matcher(Text.shorten(name, 200)).replaceAll("_");
  }

  @Override
  public String mediaType() {
    // Only the extension, since the JDK reads a name as an address and cuts it at a '#'.
    String extension = name.substring(Math.max(0, name.lastIndexOf('.')));
    return Objects.requireNonNullElse(
        URLConnection.guessContentTypeFromName(extension), "application/octet-stream");
  }

  @Override
  public InputStream open() {
    return content.get();
  }

  @Override
  public byte[] read() {
    if (size > MAX_READ_BYTES) {
      throw new SandboxException(
          Reason.TOO_LARGE,
          "%s is over %s, too large to hold in memory. Stream it with open()"
              .formatted(Text.quote(name), Text.size(MAX_READ_BYTES)));
    }
    try (InputStream in = open()) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw Failures.io("read the artifact " + Text.quote(name), e);
    }
  }

  /** Leaves the id and the name out, so that they reach no log by accident. */
  @Override
  public String toString() {
    return "Artifact[" + mediaType() + ", " + size + " bytes]";
  }
}
