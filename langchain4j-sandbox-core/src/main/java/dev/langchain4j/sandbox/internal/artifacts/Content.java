package dev.langchain4j.sandbox.internal.artifacts;

import java.io.IOException;
import java.io.OutputStream;

/** The bytes of a file or chart that is not an artifact yet. */
@FunctionalInterface
interface Content {
  void writeTo(OutputStream target) throws IOException;
}
