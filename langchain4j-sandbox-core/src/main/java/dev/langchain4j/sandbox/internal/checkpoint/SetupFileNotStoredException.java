package dev.langchain4j.sandbox.internal.checkpoint;

import java.io.IOException;

/** A stored conversation's file is the set-up's, so only a sandbox has its content. */
public final class SetupFileNotStoredException extends IOException {
  private static final long serialVersionUID = 1;

  SetupFileNotStoredException() {
    super("The file comes from the spec's set-up, and is not in the store");
  }
}
