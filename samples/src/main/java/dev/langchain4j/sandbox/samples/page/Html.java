package dev.langchain4j.sandbox.samples.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.Objects;
import org.commonmark.renderer.html.HtmlWriter;

/** The pieces from which this package's pages are put together. */
final class Html {
  private Html() {}

  /** Safe between tags, and in an attribute with double quotes. */
  static String escape(String text) {
    StringBuilder escaped = new StringBuilder();
    new HtmlWriter(escaped).text(text);
    return escaped.toString();
  }

  /** Lets this one inline script run, as a source in a Content-Security-Policy. */
  static String hashSource(String script) {
    try {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(script.getBytes(UTF_8));
      return "'sha256-" + Base64.getEncoder().encodeToString(hash) + "'";
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has SHA-256", e);
    }
  }

  static String resource(String name) {
    try (InputStream in = Html.class.getResourceAsStream(name)) {
      return new String(Objects.requireNonNull(in, name).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
