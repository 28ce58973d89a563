package dev.langchain4j.sandbox;

import java.io.InputStream;

/**
 * A copy of a file or a chart at one moment. Immutable. Its name and content come from the sandbox
 * and are untrusted: serve it as a download, or with {@code Content-Security-Policy: sandbox}.
 */
public interface Artifact {
  /** 32 hexadecimal digits that cannot be guessed. */
  String id();

  /**
   * The file's name without its folder, in at most 200 characters. Control characters and those
   * that a file system may refuse are replaced by {@code _}.
   */
  String name();

  /** What the name's extension stands for, or {@code application/octet-stream}. */
  String mediaType();

  /** In bytes. */
  long size();

  /**
   * Streams its bytes. Reading fails with an {@link java.io.IOException} if the store does, or if
   * the artifact is damaged or is removed meanwhile.
   */
  InputStream open();

  /**
   * Its bytes, up to 128 MiB or a quarter of the heap. Stream a larger one.
   *
   * @throws SandboxException {@code TOO_LARGE}, or {@code IO} where {@link #open()} would fail
   */
  byte[] read();
}
