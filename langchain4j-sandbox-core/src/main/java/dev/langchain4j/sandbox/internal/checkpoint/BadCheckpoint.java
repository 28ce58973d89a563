package dev.langchain4j.sandbox.internal.checkpoint;

import java.io.IOException;

/** A checkpoint was read, and cannot be used. The message is fit for a model. */
final class BadCheckpoint extends IOException {
  private static final long serialVersionUID = 1;

  /** Whether it is sound, but from a newer release. Such a one must never be replaced. */
  final boolean newer;

  BadCheckpoint(String message, boolean newer) {
    super(message);
    this.newer = newer;
  }

  static BadCheckpoint damaged() {
    return new BadCheckpoint("it is truncated or damaged", false);
  }
}
