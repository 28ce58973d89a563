package dev.langchain4j.sandbox;

import java.util.Base64;

/** A chart or another picture. Immutable. */
public final class OutputImage {
  private final String mimeType;
  private final byte[] bytes;
  private final String summary;

  OutputImage(String mimeType, byte[] bytes, String summary) {
    this.mimeType = mimeType;
    this.bytes = bytes;
    this.summary = summary;
  }

  public String mimeType() {
    return mimeType;
  }

  /** A copy of the encoded picture. */
  public byte[] bytes() {
    return bytes.clone();
  }

  public String base64() {
    return Base64.getEncoder().encodeToString(bytes);
  }

  /** One line on what it shows, fit for alternative text. */
  public String summary() {
    return summary;
  }
}
