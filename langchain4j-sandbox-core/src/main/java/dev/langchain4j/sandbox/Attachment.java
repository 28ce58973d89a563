package dev.langchain4j.sandbox;

import dev.langchain4j.data.message.Content;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.adapter.InlineFile;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Makes a file of any type into content for a user's message, and keeps its name. Pass the result
 * as a {@code @UserMessage} argument of a service that {@link CodeInterpreter#attachTo} has wired:
 * no provider understands it without that. The file goes into the workspace, and the model is also
 * shown it if it is a PDF or a picture.
 */
public final class Attachment {
  private Attachment() {}

  /**
   * The name may come straight from a user. Its folders and invisible characters are dropped, and
   * it gets a number if another file has it.
   */
  public static Content of(String name, byte[] content) {
    return InlineFile.named(Checks.notNull(name, "name"), Checks.notNull(content, "content"));
  }

  /**
   * Reads a local file into memory, under its own name.
   *
   * @throws SandboxException if it cannot be read
   */
  public static Content of(Path file) {
    Checks.notNull(file, "file");
    byte[] content = Failures.io("read " + file, () -> Files.readAllBytes(file));
    return of(String.valueOf(file.getFileName()), content);
  }
}
