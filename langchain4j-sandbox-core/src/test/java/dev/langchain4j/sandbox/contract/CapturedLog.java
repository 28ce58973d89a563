package dev.langchain4j.sandbox.contract;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;

/** What is logged above the debug level, from its making until it is closed. */
public final class CapturedLog implements AutoCloseable {
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final PrintStream original = System.err;

  public CapturedLog() {
    System.setErr(new PrintStream(bytes, true, UTF_8));
  }

  public String text() {
    return bytes.toString(UTF_8);
  }

  /** The lines at the levels of warning and error, whichever class wrote them. */
  public List<String> warnings() {
    return text().lines().filter(line -> line.matches("\\[.*?] (WARN|ERROR) .*")).toList();
  }

  @Override
  public void close() {
    System.setErr(original);
  }
}
