package dev.langchain4j.sandbox.spi;

import java.io.InputStream;
import java.io.OutputStream;

/** A byte stream that the code in a sandbox opened to a {@link Service}. */
public interface Connection extends AutoCloseable {
  Service service();

  /** What the code sends, which is untrusted. It ends when either side closes. */
  InputStream input();

  /** Unbuffered. A write waits until the code has room, and fails once either side has closed. */
  OutputStream output();

  /** Ends it after what was written, and frees its place among the open ones. Idempotent. */
  @Override
  void close();
}
